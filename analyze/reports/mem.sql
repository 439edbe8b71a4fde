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
GROUP BY whole.id, {key}{key_names}
ORDER BY whole.id, 4 DESC, {key}{key_names};

-- {key_trace}
events.trace_id
-- {key_comm}
samples.comm_id

-- {columns} if by = access
{level}, mapping,
  {function_label} AS symbol{key_columns}
-- {columns} if by = level
{level}, snoop, tlb{key_columns}
-- {columns} if by = symbol
{function_label} AS symbol, dsos.name AS dso{key_columns}
-- {columns} if by = mapping
mapping{key_columns}
-- {columns} if by = page
access.address & -4096 AS address, mapping, threads.pid{key_columns}
-- {columns} if by = cacheline
access.address & -64 AS address, mapping, threads.pid{key_columns},
  count(DISTINCT threads.id) AS threads, sum(snoop LIKE '%hit modified%') AS contended

-- {level}
operation, level || iif(hit = 0, ' miss', '') AS level

-- {key} if by = access level
-- The numbers of the columns that tell rows apart.
6, 7, 8, 9
-- {key} if by = page cacheline
6, 7, 8
-- {key} if by = symbol
6, 7
-- {key} if by = mapping
6
