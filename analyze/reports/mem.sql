WITH {whole}
SELECT whole.event, round(sum(samples.period) / one_percent, 4) AS share_percent,
  count(*) AS samples, sum(samples.period) AS period,
  round(avg(nullif(weight, 0)), 2) AS mean_weight,
  {columns}
FROM memory_accesses AS access
JOIN samples ON samples.id = access.sample_id
JOIN events ON events.id = samples.event_id
JOIN whole ON whole.event = events.label
LEFT JOIN threads ON threads.id = samples.thread_id
LEFT JOIN stacks ON stacks.id = samples.stack_id
LEFT JOIN frames ON frames.id = stacks.frame_id
LEFT JOIN symbols ON symbols.id = frames.symbol_id
LEFT JOIN dsos ON dsos.id = frames.dso_id
WHERE coalesce(access.address, nullif(weight, 0), level) NOT NULL
GROUP BY whole.id, {key}
ORDER BY whole.id, 4 DESC, {key};

-- {columns} if by = access
{level}, mapping,
  {function_label} AS symbol
-- {columns} if by = level
{level}, snoop, tlb
-- {columns} if by = symbol
{function_label} AS symbol, dsos.name AS dso
-- {columns} if by = mapping
mapping
-- {columns} if by = page
access.address & -4096 AS address, mapping, threads.pid, {host}
-- {columns} if by = cacheline
access.address & -64 AS address, mapping, threads.pid, {host},
  count(DISTINCT threads.id) AS threads, sum(snoop LIKE '%hit modified%') AS contended

-- {host}
(SELECT hostname FROM traces WHERE id = events.trace_id) AS host

-- {level}
operation, level || iif(hit = 0, ' miss', '') AS level

-- {key} if by = access level page cacheline
-- The numbers of the columns that tell rows apart.
6, 7, 8, 9
-- {key} if by = symbol
6, 7
-- {key} if by = mapping
6
