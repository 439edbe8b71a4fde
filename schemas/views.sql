-- # Views

-- Every sample, with its thread and its innermost frame, known or not. `wall_time` is in UTC, such as `2027-01-02T17:58:45.700000Z`.
CREATE VIEW samples_view (id, time, cpu, pid, tid, comm, event_id, event, period, ip, symbol, dso, dso_path, file, line, stack_id, wall_time, host, cgroup) AS
SELECT samples.id, samples.time, samples.cpu, threads.pid, threads.tid, comms.comm,
	samples.event_id, events.label, samples.period, samples.ip, symbols.name, dsos.name, dsos.path,
	frames.file, frames.line, samples.stack_id,
	strftime('%Y-%m-%dT%H:%M:%S.', (samples.time + traces.wall_offset) / 1000000000, 'unixepoch')
		|| printf('%06dZ', (samples.time + traces.wall_offset) / 1000 % 1000000),
	traces.hostname, comms.cgroup
FROM samples
LEFT JOIN events ON events.id = samples.event_id
LEFT JOIN traces ON traces.id = events.trace_id
LEFT JOIN threads ON threads.id = samples.thread_id
LEFT JOIN comms ON comms.id = samples.comm_id
LEFT JOIN stacks ON stacks.id = samples.stack_id
LEFT JOIN frames ON frames.id = stacks.frame_id
LEFT JOIN symbols ON symbols.id = frames.symbol_id
LEFT JOIN dsos ON dsos.id = frames.dso_id;

-- Every frame of a stack. Depth 0 is the outermost. Select by `stack_id`, which reads that stack alone.
CREATE VIEW stack_frames_view (stack_id, depth, symbol, dso, file, line, inlined) AS
SELECT leaf.id, node.depth, symbols.name, dsos.name, frames.file, frames.line, frames.inlined
FROM stacks AS leaf
JOIN stacks AS node ON node.id IN (
	WITH RECURSIVE path (id) AS (
		SELECT leaf.id
		UNION
		SELECT parent_id FROM stacks JOIN path USING (id) WHERE parent_id IS NOT NULL)
	SELECT id FROM path)
LEFT JOIN frames ON frames.id = node.frame_id
LEFT JOIN symbols ON symbols.id = frames.symbol_id
LEFT JOIN dsos ON dsos.id = frames.dso_id;

-- Each function's totals over all threads and inputs. The label is that of `symbols`, and tells functions of one name apart.
CREATE VIEW functions_view (event, symbol, dso, self_samples, self_period, total_samples, total_period, label) AS
SELECT events.label, symbols.name, dsos.name,
	sum(self_samples), sum(self_period), sum(total_samples), sum(total_period), symbols.label
FROM symbol_totals
JOIN events ON events.id = symbol_totals.event_id
LEFT JOIN symbols ON symbols.id = symbol_totals.symbol_id
LEFT JOIN dsos ON dsos.id = symbol_totals.dso_id
GROUP BY events.label, symbol_totals.dso_id, symbol_totals.symbol_id;

-- The columns of `functions_view` for each host, over all of that host's inputs.
CREATE VIEW host_functions_view (host, event, symbol, dso, self_samples, self_period, total_samples, total_period, label) AS
SELECT traces.hostname, events.label, symbols.name, dsos.name,
	sum(self_samples), sum(self_period), sum(total_samples), sum(total_period), symbols.label
FROM symbol_totals
JOIN events ON events.id = symbol_totals.event_id
JOIN traces ON traces.id = events.trace_id
LEFT JOIN symbols ON symbols.id = symbol_totals.symbol_id
LEFT JOIN dsos ON dsos.id = symbol_totals.dso_id
GROUP BY traces.hostname, events.label, symbol_totals.dso_id, symbol_totals.symbol_id;
