-- Depth first, and siblings by age. Row ids would depend on the route that the data took.
WITH tree (process_id, depth, input, born, number) AS (
  SELECT id, 0, trace_id, start_time, pid FROM processes WHERE parent_id IS NULL
  UNION ALL
  SELECT id, depth + 1, trace_id, start_time, pid FROM tree JOIN processes ON parent_id = process_id
  ORDER BY 2 DESC, 3, 4, 5),
places AS (SELECT process_id, depth, row_number() OVER () AS place FROM tree),
renames AS (
  SELECT thread_id, comm, lag(comm) OVER (PARTITION BY thread_id ORDER BY time, id) AS previous
  FROM comms),
names AS (
  SELECT thread_id, group_concat(comm, ' → ') AS names FROM renames
  WHERE comm IS NOT previous GROUP BY 1),
-- A clock's periods are CPU time. So is one tick for each sample of cycles.
by_event AS (
  SELECT thread_id, CASE
    WHEN type = 1 AND config < 2 THEN sum(t.period)
    WHEN name LIKE '%cycles%' THEN sum(t.samples) * 1000000000 / frequency END AS ns,
    iif(type = 1, event_id, 0) AS source -- each kind of core has a cycles event
  FROM stack_totals AS t
  JOIN events ON events.id = event_id JOIN comms ON comms.id = comm_id
  GROUP BY thread_id, event_id),
sampled AS (
  SELECT thread_id, max(ns) AS ns
  FROM (SELECT thread_id, sum(ns) AS ns FROM by_event GROUP BY thread_id, source) GROUP BY 1),
-- Unlike events do not add up, so samples are those of the first that has any.
first_event AS (SELECT label FROM events WHERE samples ORDER BY id LIMIT 1),
counts AS (
  SELECT thread_id, sum(t.samples) AS samples
  FROM stack_totals AS t
  JOIN events ON events.id = event_id JOIN comms ON comms.id = comm_id
  WHERE label IN first_event GROUP BY 1),
{accounts},
-- The kernel's count is of a whole process, so it adds to a thread's time only if that is alone.
unsampled AS (
  SELECT thread_id, max(sum(used - sampled), 0) AS ns
  FROM cpu_times JOIN threads ON threads.id = thread_id JOIN events ON events.id = event_id
  WHERE events.trace_id IN (SELECT trace_id FROM accounts)
    AND process_id IN (SELECT process_id FROM threads GROUP BY 1 HAVING count(*) = 1) GROUP BY 1)
SELECT traces.hostname AS host, threads.pid, threads.tid,
  depth + (row_number() OVER family > 1) AS depth,
  threads.start_time - beginning AS start_ns,
  coalesce(threads.end_time, max(recording_end, coalesce(threads.start_time, 0)))
    - coalesce(threads.start_time, beginning) AS lifetime_ns,
  threads.end_time NOT NULL AS exited,
  coalesce(thread_times.running, sampled.ns + unsampled.ns, sampled.ns, unsampled.ns) AS cpu_time_ns,
  coalesce(counts.samples, 0) AS samples, coalesce(names, threads.name) AS names,
  (SELECT label FROM first_event) AS event
FROM places
JOIN threads USING (process_id)
JOIN processes ON processes.id = places.process_id
JOIN traces ON traces.id = processes.trace_id
JOIN (
  SELECT trace_id, min(time) AS beginning FROM (
    SELECT id AS trace_id, first_time AS time FROM traces
    UNION ALL SELECT trace_id, start_time FROM processes
    UNION ALL SELECT trace_id, time FROM comms
      JOIN threads ON threads.id = thread_id JOIN processes ON processes.id = process_id)
  GROUP BY 1) AS beginnings ON beginnings.trace_id = traces.id
LEFT JOIN names ON names.thread_id = threads.id
LEFT JOIN sampled ON sampled.thread_id = threads.id
LEFT JOIN counts ON counts.thread_id = threads.id
LEFT JOIN unsampled ON unsampled.thread_id = threads.id
LEFT JOIN thread_times ON thread_times.thread_id = threads.id
WINDOW family AS (
  PARTITION BY place ORDER BY threads.tid != threads.pid, threads.start_time, threads.tid)
ORDER BY place, threads.tid != threads.pid, threads.start_time, threads.tid;
