-- Makes a database of schema version 1 look like a current one. Temporary views hide its tables,
-- so the file is not changed.

CREATE TEMP VIEW traces AS
SELECT id, path, hostname, arch, kernel, command, started_at, complete, damage, recorder, cpu_count,
	first_time, last_time, wall_offset,
	coalesce(origin, (SELECT min(time - coalesce(duration, 0)) + 1 FROM main.counters
		JOIN main.events ON events.id = event_id WHERE trace_id = traces.id)) AS origin,
	NULL AS gaps, NULL AS late_records, NULL AS blind_time, first_time AS recording_start,
	last_time AS recording_end, NULL AS sampler, NULL AS saved_by, NULL AS recording
FROM main.traces;

CREATE TEMP VIEW events AS
SELECT *, name AS label,
	CASE WHEN name IN ('off-cpu', 'offcpu-time') THEN 'waits'
		WHEN name IN ('off-cpu-stacks', 'off-cpu-wakeups') THEN 'helper'
		ELSE 'sampled' END AS kind,
	-- Only modifiers can tell, such as those of `cycles:upp`.
	iif(rtrim(name, 'upPhGHISDWe') GLOB '*[:/]' AND rtrim(name, 'pPhGHISDWe') GLOB '*u', 1, NULL)
		AS user_only
FROM main.events;

CREATE TEMP VIEW comms AS SELECT *, NULL AS cgroup FROM main.comms;

CREATE TEMP VIEW dsos AS
SELECT *, NULL AS debug_error,
	CASE WHEN path = '[jit]' THEN 'jit' WHEN path GLOB '[[]vdso*' THEN 'vdso'
		WHEN path GLOB '[[]*kernel.kallsyms]*' THEN 'kernel'
		WHEN path GLOB '*.ko' OR path GLOB '*.ko.*' THEN 'module'
		WHEN path GLOB '/[^/]*' THEN 'file' ELSE 'anonymous' END AS kind
FROM main.dsos;

CREATE TEMP TABLE symbol_labels (id INTEGER PRIMARY KEY, label TEXT);
INSERT OR IGNORE INTO symbol_labels
SELECT CAST(id AS INTEGER),
	name || '@' || iif(address NOT NULL, printf('0x%x', address), coalesce(linkage_name, 'inlined'))
FROM main.symbols
WHERE (dso_id, name) IN (SELECT dso_id, name FROM main.symbols GROUP BY 1, 2 HAVING count(*) > 1);

CREATE TEMP VIEW symbols AS
SELECT *, (SELECT label FROM symbol_labels WHERE symbol_labels.id = symbols.id) AS label
FROM main.symbols;

CREATE TEMP VIEW frames AS
SELECT *, coalesce(address < 0, 0) AS in_kernel, 0 AS is_return FROM main.frames;

CREATE TEMP VIEW stack_totals AS SELECT *, NULL AS stack_end FROM main.stack_totals;

-- Each trace's events by name, for each of its threads.
CREATE TEMP VIEW thread_events AS
SELECT threads.id AS thread_id, min(events.id) FILTER (WHERE events.name = 'off-cpu') AS off_cpu,
	min(events.id) FILTER (WHERE events.name GLOB 'raw_syscalls:sys_enter*') AS syscalls,
	min(events.id) FILTER (WHERE events.name = 'calls') AS calls
FROM main.threads JOIN main.processes ON processes.id = process_id JOIN main.events USING (trace_id)
GROUP BY 1;

CREATE TEMP VIEW waits AS
SELECT waits.*, NULL AS comm_id, cpu, off_cpu AS event_id
FROM main.waits
LEFT JOIN thread_events USING (thread_id)
LEFT JOIN (SELECT thread_id, time AS start_time, min(cpu) AS cpu FROM main.context_switches
	WHERE out GROUP BY 1, 2) USING (thread_id, start_time);

-- From each switch onto a CPU, a thread's start, or the exec that began the recording, to its next
-- switch or its end. A new name on the way starts another run.
CREATE TEMP VIEW runs AS
WITH changes AS (
	SELECT thread_id, time, cpu, iif(out, 'out', 'in') AS kind FROM main.context_switches
	UNION ALL SELECT thread_id, min(time), NULL, 'in' FROM main.comms
		JOIN (SELECT thread_id, min(time) AS first FROM main.context_switches GROUP BY 1) USING (thread_id)
		WHERE exec AND time < first GROUP BY 1
	UNION ALL SELECT id, start_time, NULL, 'start' FROM main.threads WHERE start_time NOT NULL
	UNION ALL SELECT id, end_time, NULL, 'out' FROM main.threads WHERE end_time NOT NULL
	UNION ALL SELECT thread_id, time, NULL, 'name' FROM main.comms WHERE time NOT NULL),
numbered AS (
	SELECT *, sum(kind != 'name') OVER (PARTITION BY thread_id ORDER BY time, kind = 'name') AS number
	FROM changes WHERE thread_id IN (SELECT thread_id FROM main.thread_times)),
states AS (
	SELECT thread_id, time, kind = 'name' AS renames, first_value(cpu) OVER same AS cpu,
		first_value(kind) OVER same AS kind
	FROM numbered WINDOW same AS (PARTITION BY thread_id, number ORDER BY time, kind = 'name')),
stretches AS (
	SELECT *, lead(time) OVER onward AS next_time, lead(iif(renames, 'out', kind)) OVER onward AS next_kind,
		lead(cpu) OVER onward AS next_cpu
	FROM states WHERE kind = 'in' OR NOT renames
	WINDOW onward AS (PARTITION BY thread_id ORDER BY time, renames))
SELECT row_number() OVER (ORDER BY next_time) AS id, thread_id, time AS start_time,
	next_time - time AS duration, kind = 'start' AS starting, NULL AS comm_id,
	iif(kind = 'in', coalesce(cpu, next_cpu), NULL) AS cpu, off_cpu AS event_id
FROM stretches LEFT JOIN thread_events USING (thread_id)
WHERE (kind, next_kind) IN (VALUES ('in', 'out'), ('start', 'in')) AND next_time > time;

CREATE TEMP VIEW sample_cpus AS
SELECT thread_id, time, min(cpu) AS cpu FROM main.samples GROUP BY 1, 2;

CREATE TEMP VIEW syscalls AS
SELECT syscalls.*, start_time + coalesce(duration, 0) AS end_time, NULL AS comm_id, cpu,
	thread_events.syscalls AS event_id
FROM main.syscalls
LEFT JOIN thread_events USING (thread_id)
LEFT JOIN sample_cpus ON sample_cpus.thread_id = syscalls.thread_id AND time = start_time;

CREATE TEMP VIEW calls AS
SELECT calls.*, coalesce(return_time, call_time) AS end_time, NULL AS comm_id, cpu,
	thread_events.calls AS event_id, NULL AS sample_id
FROM main.calls
LEFT JOIN thread_events USING (thread_id)
LEFT JOIN sample_cpus ON sample_cpus.thread_id = calls.thread_id AND time = call_time;
