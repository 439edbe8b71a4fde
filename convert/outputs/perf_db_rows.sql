-- Fills the attached database `perf` from our own tables, which are a scratch copy and may be
-- changed. As in perf's export, a row exists only if a sample or a context switch needs it.
-- Keys are declared with their type, without which a join cannot use their index.

-- perf exports no tracepoints. Its viewer needs event ids without gaps.
CREATE TABLE exported_events (id INTEGER PRIMARY KEY, evsel_id, trace_id, name, has_chains);
INSERT INTO exported_events
SELECT id, row_number() OVER (ORDER BY id), trace_id, name,
	id IN (SELECT event_id FROM stack_totals JOIN stacks ON stacks.id = stack_id WHERE depth > 0)
FROM events WHERE samples > 0 AND type IS NOT 2;
INSERT INTO perf.selected_events SELECT evsel_id, name FROM exported_events;
INSERT INTO perf.machines SELECT id, -1, '' FROM traces;

-- Every process has a main thread with a name, whether or not that was seen.
CREATE INDEX threads_by_tid ON threads (tid, id);
CREATE INDEX comms_by_thread ON comms (thread_id, id);
INSERT INTO threads (process_id, pid, tid, name, samples)
SELECT id, pid, coalesce(pid, -1), ':' || coalesce(pid, -1), 0 FROM processes
WHERE id NOT IN (SELECT process_id FROM threads WHERE tid = pid);
INSERT INTO comms (thread_id, comm, exec)
SELECT id, name, 0 FROM threads WHERE id NOT IN (SELECT thread_id FROM comms);
CREATE TABLE leaders (process_id INTEGER PRIMARY KEY, thread_id);
INSERT INTO leaders
SELECT process_id, min(id) FROM threads WHERE tid = coalesce(pid, -1) GROUP BY process_id;

-- A process goes by the name that its main thread got in its last exec, or else by its first one.
-- A name from before the recording gives way to the next.
CREATE TABLE commands (
	process_id INTEGER, since INTEGER, comm_id, PRIMARY KEY (process_id, since)) WITHOUT ROWID;
INSERT OR REPLACE INTO commands
SELECT process_id, CASE rank WHEN 1 THEN 0 ELSE coalesce(time, 0) END, id
FROM (
	SELECT process_id, id, time, exec, row_number() OVER names AS rank,
		first_value(time) OVER names AS first_time
	FROM leaders JOIN comms USING (thread_id) WHERE cgroup IS NULL
	WINDOW names AS (PARTITION BY process_id ORDER BY id))
WHERE exec OR rank = 1 OR (rank = 2 AND first_time IS NULL)
ORDER BY id;

-- Each stack that an exported sample has, and those of its callers.
CREATE TABLE used_stacks (id INTEGER PRIMARY KEY, parent_id INTEGER, frame_id);
WITH RECURSIVE used (id) AS (
	SELECT stack_id FROM stack_totals WHERE event_id IN (SELECT id FROM exported_events)
	UNION SELECT parent_id FROM stacks JOIN used USING (id))
INSERT INTO used_stacks SELECT id, parent_id, frame_id FROM stacks JOIN used USING (id);
CREATE INDEX used_stacks_by_parent ON used_stacks (parent_id);

-- Each clone of a function is a symbol. An address in a binary but in no function gets an empty one.
-- A runtime's frames have no address.
CREATE TABLE runtimes (dso_id INTEGER PRIMARY KEY);
INSERT INTO runtimes SELECT id FROM dsos WHERE kind = 'runtime';
CREATE TABLE places (frame_id INTEGER PRIMARY KEY, dso_id, symbol_id, address, start, end, name);
INSERT INTO places
SELECT id, coalesce(dso_id, 0),
	iif(dso_id, dense_rank() OVER (ORDER BY dso_id IS NULL, dso_id, start, name), 0),
	address, start, end, name
FROM (
	SELECT frames.id, frames.dso_id, frames.address, coalesce(name, 'unknown') AS name,
		frames.address - coalesce(code_offset, 0) AS start,
		iif(symbols.address = frames.address - code_offset, symbols.address + size,
			frames.address + (name IS NOT NULL)) AS end
	FROM frames LEFT JOIN symbols ON symbols.id = symbol_id
	WHERE frames.id IN (SELECT frame_id FROM used_stacks)
		AND coalesce(frames.dso_id, 0) NOT IN runtimes
	UNION ALL
	SELECT frames.id, frames.dso_id, 0, coalesce(name, 'unknown'), 0, 0
	FROM frames LEFT JOIN symbols ON symbols.id = symbol_id
	WHERE frames.id IN (SELECT frame_id FROM used_stacks) AND frames.dso_id IN runtimes);
INSERT INTO perf.symbols
SELECT symbol_id, dso_id, start, max(end), NULL, name FROM places WHERE symbol_id GROUP BY symbol_id;

CREATE TABLE data_dsos (mapping TEXT PRIMARY KEY, dso_id) WITHOUT ROWID;
INSERT INTO data_dsos
SELECT path, min(id) FROM dsos WHERE path IN (SELECT mapping FROM memory_accesses) GROUP BY path;
INSERT INTO perf.dsos
SELECT id, 1, iif(path = '//anon', 'anon', name), path, coalesce(build_id, '') FROM dsos
WHERE id IN (SELECT dso_id FROM places UNION SELECT dso_id FROM data_dsos);

-- Call paths merge stacks by function, under the empty path 1. [truncated] has no address.
CREATE TABLE paths (stack_id INTEGER PRIMARY KEY, id, parent_id, symbol_id, ip);
WITH RECURSIVE path (stack_id, id, parent_id, symbol_id, ip) AS (
	SELECT NULL, number_path(0, 0, 0), 0, 0, 0 FROM exported_events WHERE has_chains GROUP BY 1
	UNION ALL
	SELECT node.id,
		iif(address IS NULL, path.id,
			number_path(path.id, places.symbol_id, iif(places.symbol_id, 0, address))),
		path.id, places.symbol_id, iif(places.symbol_id, 0, address)
	FROM path
	CROSS JOIN used_stacks AS node ON node.parent_id IS path.stack_id
	CROSS JOIN places USING (frame_id))
INSERT INTO paths SELECT coalesce(stack_id, 0), id, parent_id, symbol_id, ip FROM path;
INSERT OR IGNORE INTO perf.call_paths SELECT id, parent_id, symbol_id, ip FROM paths WHERE id > parent_id;

-- All that a sample takes from its stack, so that it is one lookup.
CREATE TABLE leaves (stack_id INTEGER PRIMARY KEY, dso_id, symbol_id, sym_offset, path_id);
INSERT INTO leaves
SELECT node.id, dso_id, places.symbol_id, address - start, paths.id
FROM used_stacks AS node LEFT JOIN places USING (frame_id) LEFT JOIN paths ON stack_id = node.id
WHERE node.id IN (SELECT stack_id FROM stack_totals);

CREATE INDEX memory_by_sample ON memory_accesses (sample_id);
CREATE INDEX details_by_sample ON sample_details (sample_id);
INSERT OR FAIL INTO perf.samples (evsel_id, machine_id, thread_id, comm_id, dso_id, symbol_id, sym_offset,
	ip, time, cpu, to_dso_id, to_ip, period, weight, transaction_, data_src, call_path_id)
SELECT evsel_id, event.trace_id, coalesce(s.thread_id, 0),
	coalesce((SELECT comm_id FROM commands
		WHERE process_id = threads.process_id AND since <= coalesce(s.time, 0)
		ORDER BY since DESC LIMIT 1), 0),
	coalesce(leaves.dso_id, 0), coalesce(leaves.symbol_id, 0), coalesce(sym_offset, 0),
	iif(leaves.dso_id IN runtimes, 0, coalesce(s.ip, 0)), coalesce(s.time, -1), coalesce(s.cpu, -1),
	coalesce(data_dsos.dso_id, 0), coalesce(memory.address, 0),
	s.period, coalesce(weight, 0), coalesce(transaction_bits, 0),
	coalesce(data_src, 0x5080021), -- every part "not available"
	iif(has_chains, coalesce(path_id, 0), 0)
FROM samples AS s
CROSS JOIN exported_events AS event ON event.id = s.event_id
LEFT JOIN threads ON threads.id = s.thread_id
LEFT JOIN leaves USING (stack_id)
LEFT JOIN memory_accesses AS memory ON memory.sample_id = s.id
LEFT JOIN data_dsos USING (mapping)
LEFT JOIN sample_details AS details ON details.sample_id = s.id
ORDER BY s.id;

-- Both sides of each switch. A thread that never had a name counts as unknown.
CREATE TABLE switch_sides (
	switch_id INTEGER, leaves INTEGER, thread_id, tid, comm_id, PRIMARY KEY (switch_id, leaves))
WITHOUT ROWID;
WITH side (switch_id, leaves, time, thread_id) AS (
	SELECT id, out, time, thread_id FROM context_switches
	UNION ALL
	SELECT id, NOT out, time, (
		SELECT other.id FROM threads AS other JOIN processes ON processes.id = process_id
		WHERE tid = other_tid AND processes.trace_id = s.trace_id
			AND coalesce(other.start_time, 0) <= s.time
		ORDER BY other.id DESC LIMIT 1)
	FROM context_switches AS s WHERE other_tid IS NOT NULL)
INSERT INTO switch_sides
SELECT switch_id, leaves, thread_id, tid, (
	SELECT comm_id FROM commands WHERE process_id = threads.process_id AND since <= side.time
	ORDER BY since DESC LIMIT 1)
FROM side JOIN threads ON threads.id = thread_id WHERE name <> ':' || tid;

INSERT INTO perf.context_switches
SELECT NULL, trace_id, time, coalesce(cpu, -1),
	coalesce(leaving.thread_id, 0), coalesce(leaving.comm_id, 0),
	coalesce(coming.thread_id, 0), coalesce(coming.comm_id, 0), out + 2 * preempted
FROM context_switches
LEFT JOIN switch_sides AS leaving ON leaving.switch_id = id AND leaving.leaves = 1
LEFT JOIN switch_sides AS coming ON coming.switch_id = id AND coming.leaves = 0
WHERE leaving.tid > 0 OR coming.tid > 0
ORDER BY id;

-- A main thread is linked to each of its commands, and another thread to its first.
CREATE TABLE uses AS
SELECT thread_id, comm_id FROM perf.samples WHERE thread_id > 0
UNION SELECT thread_id, comm_id FROM switch_sides;
INSERT INTO perf.comm_threads (comm_id, thread_id)
SELECT uses.comm_id, comms.thread_id FROM uses JOIN comms ON comms.id = uses.comm_id
UNION SELECT min(comm_id), thread_id FROM uses GROUP BY thread_id;

INSERT INTO perf.threads
SELECT threads.id, trace_id, leaders.thread_id, coalesce(threads.pid, -1), tid
FROM threads JOIN leaders USING (process_id) JOIN processes ON processes.id = process_id
WHERE threads.id IN (SELECT thread_id FROM perf.comm_threads);

INSERT INTO perf.comms
SELECT id, comm, thread_id, coalesce(time, 0), exec, NULL FROM comms
WHERE id IN (
	SELECT comm_id FROM uses
	UNION SELECT comm_id FROM stack_totals WHERE event_id IN (SELECT id FROM exported_events));
