-- The tables and views that perf's export-to-sqlite.py makes with "all calls callchains", in the
-- attached database `perf`. Its viewer uses unqualified column names, so no column may be added.

CREATE TABLE perf.selected_events (id INTEGER NOT NULL PRIMARY KEY, name TEXT);
CREATE TABLE perf.machines (id INTEGER NOT NULL PRIMARY KEY, pid INTEGER, root_dir TEXT);
CREATE TABLE perf.threads (
	id INTEGER NOT NULL PRIMARY KEY, machine_id INTEGER, process_id INTEGER, pid INTEGER,
	tid INTEGER);
CREATE TABLE perf.comms (
	id INTEGER NOT NULL PRIMARY KEY, comm TEXT, c_thread_id INTEGER, c_time INTEGER,
	exec_flag INTEGER, has_calls INTEGER);
CREATE TABLE perf.comm_threads (id INTEGER NOT NULL PRIMARY KEY, comm_id INTEGER, thread_id INTEGER);
CREATE TABLE perf.dsos (
	id INTEGER NOT NULL PRIMARY KEY, machine_id INTEGER, short_name TEXT, long_name TEXT,
	build_id TEXT);
CREATE TABLE perf.symbols (
	id INTEGER NOT NULL PRIMARY KEY, dso_id INTEGER, sym_start INTEGER, sym_end INTEGER,
	binding INTEGER, name TEXT);
CREATE TABLE perf.branch_types (id INTEGER NOT NULL PRIMARY KEY, name TEXT);
CREATE TABLE perf.samples (
	id INTEGER NOT NULL PRIMARY KEY, evsel_id INTEGER, machine_id INTEGER, thread_id INTEGER,
	comm_id INTEGER, dso_id INTEGER, symbol_id INTEGER, sym_offset INTEGER, ip INTEGER,
	time INTEGER, cpu INTEGER, to_dso_id INTEGER, to_symbol_id INTEGER DEFAULT 0,
	to_sym_offset INTEGER DEFAULT 0, to_ip INTEGER, period INTEGER, weight INTEGER,
	transaction_ INTEGER, data_src INTEGER, branch_type INTEGER DEFAULT 0,
	in_tx INTEGER DEFAULT 0, call_path_id INTEGER, insn_count INTEGER DEFAULT 0,
	cyc_count INTEGER DEFAULT 0, flags INTEGER DEFAULT 0);
CREATE TABLE perf.call_paths (
	id INTEGER NOT NULL PRIMARY KEY, parent_id INTEGER, symbol_id INTEGER, ip INTEGER);
CREATE TABLE perf.calls (
	id INTEGER NOT NULL PRIMARY KEY, thread_id INTEGER, comm_id INTEGER, call_path_id INTEGER,
	call_time INTEGER, return_time INTEGER, branch_count INTEGER, call_id INTEGER,
	return_id INTEGER, parent_call_path_id INTEGER, flags INTEGER, parent_id INTEGER,
	insn_count INTEGER, cyc_count INTEGER);
CREATE INDEX perf.pcpid_idx ON calls (parent_call_path_id);
CREATE INDEX perf.pid_idx ON calls (parent_id);
CREATE TABLE perf.context_switches (
	id INTEGER NOT NULL PRIMARY KEY, machine_id INTEGER, time INTEGER, cpu INTEGER,
	thread_out_id INTEGER, comm_out_id INTEGER, thread_in_id INTEGER, comm_in_id INTEGER,
	flags INTEGER);

-- Row 0 stands for what is unknown, since the viewer's joins would hide a NULL.
INSERT INTO perf.selected_events VALUES (0, 'unknown');
INSERT INTO perf.machines VALUES (0, 0, 'unknown');
INSERT INTO perf.threads VALUES (0, 0, 0, -1, -1);
INSERT INTO perf.comms VALUES (0, 'unknown', 0, 0, 0, 1);
INSERT INTO perf.dsos VALUES (0, 0, 'unknown', 'unknown', '');
INSERT INTO perf.symbols VALUES (0, 0, 0, 0, 0, 'unknown');
INSERT INTO perf.samples
VALUES (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO perf.call_paths VALUES (0, 0, 0, 0);
INSERT INTO perf.calls VALUES (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

-- An id is a set of flags, among which 256 marks where a trace begins and 512 where it ends.
WITH plain (id, name) AS (VALUES
	(0, 'no branch'), (3, 'call'), (5, 'return'), (9, 'conditional jump'), (19, 'system call'),
	(21, 'return from system call'), (33, 'asynchronous branch'), (67, 'software interrupt'),
	(69, 'return from interrupt'), (99, 'hardware interrupt'), (129, 'transaction abort'),
	(2051, 'vm entry'), (4099, 'vm exit'))
INSERT INTO perf.branch_types
SELECT id, name FROM plain
UNION ALL SELECT id + 256, 'trace begin / ' || name FROM plain
UNION ALL SELECT id + 512, name || ' / trace end' FROM plain
UNION ALL VALUES (1, 'unconditional jump'), (257, 'trace begin'), (513, 'trace end');

CREATE VIEW perf.machines_view AS
SELECT id, pid, root_dir,
	CASE WHEN id = 0 THEN 'unknown' WHEN pid = -1 THEN 'host' ELSE 'guest' END AS host_or_guest
FROM machines;

CREATE VIEW perf.dsos_view AS
SELECT d.id, machine_id, host_or_guest, short_name, long_name, build_id
FROM dsos AS d LEFT JOIN machines_view AS m ON m.id = machine_id;

CREATE VIEW perf.symbols_view AS
SELECT s.id, name, short_name AS dso, dso_id, sym_start, sym_end,
	CASE binding WHEN 0 THEN 'local' WHEN 1 THEN 'global' WHEN 2 THEN 'weak' END AS binding
FROM symbols AS s LEFT JOIN dsos AS d ON d.id = dso_id;

CREATE VIEW perf.threads_view AS
SELECT t.id, machine_id, host_or_guest, process_id, t.pid, tid
FROM threads AS t LEFT JOIN machines_view AS m ON m.id = machine_id;

CREATE VIEW perf.comm_threads_view AS
SELECT comm_id, comm AS command, thread_id, pid, tid
FROM comm_threads
LEFT JOIN comms AS c ON c.id = comm_id
LEFT JOIN threads AS t ON t.id = thread_id;

CREATE VIEW perf.call_paths_view AS
SELECT own.id, printf('%x', own.ip) AS ip, own.symbol_id, s.name AS symbol, s.dso_id,
	s.dso AS dso_short_name, own.parent_id, printf('%x', parent.ip) AS parent_ip,
	parent.symbol_id AS parent_symbol_id, ps.name AS parent_symbol, ps.dso_id AS parent_dso_id,
	ps.dso AS parent_dso_short_name
FROM call_paths AS own
JOIN call_paths AS parent ON parent.id = own.parent_id
JOIN symbols_view AS s ON s.id = own.symbol_id
JOIN symbols_view AS ps ON ps.id = parent.symbol_id;

CREATE VIEW perf.calls_view AS
SELECT calls.id, thread_id, pid, tid, comm AS command, call_path_id, printf('%x', ip) AS ip,
	symbol_id, name AS symbol, call_time, return_time, return_time - call_time AS elapsed_time,
	branch_count, insn_count, cyc_count,
	coalesce(round(1.0 * insn_count / cyc_count, 2), 0.0) AS IPC, call_id, return_id,
	CASE flags WHEN 0 THEN '' WHEN 1 THEN 'no call' WHEN 2 THEN 'no return'
		WHEN 3 THEN 'no call/return' WHEN 6 THEN 'jump' ELSE flags END AS flags,
	parent_call_path_id, calls.parent_id
FROM calls
JOIN call_paths AS p ON p.id = call_path_id
LEFT JOIN threads AS t ON t.id = thread_id
LEFT JOIN comms AS c ON c.id = comm_id
LEFT JOIN symbols AS s ON s.id = symbol_id;

CREATE VIEW perf.samples_view AS
SELECT samples.id, time, cpu, pid, tid, comm AS command, e.name AS event,
	printf('%x', ip) AS ip_hex, s.name AS symbol, sym_offset, d.short_name AS dso_short_name,
	printf('%x', to_ip) AS to_ip_hex, ts.name AS to_symbol, to_sym_offset,
	td.short_name AS to_dso_short_name, b.name AS branch_type_name, in_tx, insn_count, cyc_count,
	coalesce(round(1.0 * insn_count / cyc_count, 2), 0.0) AS IPC, flags
FROM samples
LEFT JOIN threads AS t ON t.id = thread_id
LEFT JOIN comms AS c ON c.id = comm_id
LEFT JOIN selected_events AS e ON e.id = evsel_id
LEFT JOIN symbols AS s ON s.id = symbol_id
LEFT JOIN dsos AS d ON d.id = samples.dso_id
LEFT JOIN symbols AS ts ON ts.id = to_symbol_id
LEFT JOIN dsos AS td ON td.id = to_dso_id
LEFT JOIN branch_types AS b ON b.id = branch_type;

CREATE VIEW perf.context_switches_view AS
SELECT s.id, s.machine_id, time, cpu,
	leaving.pid AS pid_out, leaving.tid AS tid_out, leaving_name.comm AS comm_out,
	coming.pid AS pid_in, coming.tid AS tid_in, coming_name.comm AS comm_in,
	CASE flags WHEN 0 THEN 'in' WHEN 1 THEN 'out' WHEN 3 THEN 'out preempt' ELSE flags END AS flags
FROM context_switches AS s
JOIN threads AS leaving ON leaving.id = thread_out_id
JOIN comms AS leaving_name ON leaving_name.id = comm_out_id
JOIN threads AS coming ON coming.id = thread_in_id
JOIN comms AS coming_name ON coming_name.id = comm_in_id;
