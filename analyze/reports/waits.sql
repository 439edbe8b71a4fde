WITH RECURSIVE
totals AS (
  SELECT thread_id, comm_id, stack_id, count(*) AS waits, total(duration) AS off_cpu,
    sum(runnable) AS runnable, max(duration) AS longest, sum(NOT finished) AS unfinished
  FROM waits WHERE NOT preempted GROUP BY 1, 2, 3),
nodes AS NOT MATERIALIZED (
  SELECT stacks.id, parent_id, depth, {function_label} AS label,
    coalesce(frames.address < 0 OR dsos.name GLOB 'libc[.-]*'
      OR dsos.name GLOB 'libpthread[.-]*' OR dsos.name GLOB 'libstdc++.*'
      OR symbols.name GLOB 'std::*' OR symbols.name GLOB '__*', 0) AS is_system,
    -- Not the JVM's stubs, which have neither a file nor a qualified name.
    dsos.kind IS 'runtime' AND (frames.file IS NOT NULL OR coalesce(symbols.name, '.') GLOB '*.*') AS in_runtime,
    dsos.name IS '[java]' AND coalesce(symbols.name GLOB 'java.*' OR symbols.name GLOB 'jdk.*'
      OR symbols.name GLOB 'sun.*', 0) AS in_jdk
  FROM stacks JOIN frames ON frames.id = stacks.frame_id
  LEFT JOIN symbols ON symbols.id = frames.symbol_id
  LEFT JOIN dsos ON dsos.id = frames.dso_id),
-- Outward through the system's code to the call that the program made, then four more.
walk (stack_id, next_id, depth, call, callers, taken) AS (
  SELECT DISTINCT stack_id, stack_id, 1e9, NULL, NULL, 0 FROM totals
  UNION ALL
  SELECT stack_id, parent_id, nodes.depth, iif(is_system AND NOT taken, label, call),
    iif(is_system AND NOT taken, NULL, coalesce(callers || ' < ', '') || label),
    taken + (taken OR NOT is_system)
  FROM walk JOIN nodes ON nodes.id = next_id
  WHERE taken < 4 AND nodes.depth < walk.depth),
native_places AS (SELECT stack_id, min(depth), call, callers FROM walk GROUP BY 1),
-- The same over a language's frames alone. Of the JDK's, only the one that the program called stays.
language_walk (stack_id, next_id, depth, callers, taken, innermost, seen) AS (
  SELECT DISTINCT stack_id, stack_id, 1e9, NULL, 0, NULL, 0 FROM totals
  WHERE EXISTS (SELECT * FROM dsos WHERE kind = 'runtime')
  UNION ALL
  SELECT stack_id, parent_id, nodes.depth,
    CASE WHEN NOT in_runtime THEN callers
      WHEN in_jdk AND NOT taken THEN label
      ELSE coalesce(callers || ' < ', '') || label END,
    taken + (in_runtime AND (taken OR NOT in_jdk)),
    iif(in_runtime AND seen < 4, coalesce(innermost || ' < ', '') || label, innermost),
    seen + in_runtime
  FROM language_walk JOIN nodes ON nodes.id = next_id
  WHERE taken < 4 AND nodes.depth < language_walk.depth),
-- A stack that is all the JDK's, such as an idle pool's, has its innermost frames.
language_places AS (
  SELECT stack_id, min(depth), iif(taken, callers, innermost) AS callers
  FROM language_walk GROUP BY 1),
places AS (
  SELECT stack_id, call, coalesce(language_places.callers, native_places.callers) AS callers
  FROM native_places LEFT JOIN language_places USING (stack_id))
SELECT round(100 * sum(off_cpu) / (SELECT sum(off_cpu) FROM totals), 4) AS share_percent,
  CAST(sum(off_cpu) - total(runnable) AS INTEGER) AS blocked_ns,
  sum(runnable) AS runnable_ns, sum(waits) AS waits,
  max(longest) AS longest_ns, nullif(sum(unfinished), 0) AS unfinished,
  -- A database of schema 1 has no name for each wait.
  coalesce(comms.comm, threads.name) AS comm{key_columns}, call, callers
FROM totals JOIN threads ON threads.id = totals.thread_id
LEFT JOIN comms ON comms.id = comm_id LEFT JOIN places USING (stack_id)
GROUP BY 7{key_names}, call, callers
ORDER BY sum(off_cpu) DESC, 7, call, callers{key_names};

-- {key_trace}
(SELECT trace_id FROM processes WHERE processes.id = threads.process_id)
