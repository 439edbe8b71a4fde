SELECT time, cpu, tid, comm, event, period, ip, dso_path, file, line,
	(SELECT group_concat(coalesce(symbol, '?') || iif(inlined, '*', ''), ';') FROM
		(SELECT * FROM stack_frames_view AS frame WHERE frame.stack_id = samples_view.stack_id ORDER BY depth)) AS stack
FROM samples_view ORDER BY id
