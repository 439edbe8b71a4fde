WITH series AS (
  SELECT {part} AS part, event_id, unit, total(duration) AS elapsed,
    total(enabled) AS enabled, total(running) AS running,
    -- An event that had a counter only part of the time is scaled up to the whole.
    total(value * scale) * coalesce(total(enabled) / total(running), 1) AS amount
  FROM counters GROUP BY part, event_id, cpu, thread_id),
-- The kinds of core are one event. Of one that was counted twice, the nth joins the nth.
kinds AS (
  SELECT e.id, e.trace_id, e.label AS name, e.type, e.config, leader.label AS leader,
    row_number() OVER (PARTITION BY e.trace_id, e.name, leader.name ORDER BY e.id) AS nth
  FROM events AS e LEFT JOIN events AS leader ON leader.id = e.leader_id),
by_trace AS (
  SELECT part, min(id) AS id, trace_id, name, leader, nth, type, unit, max(elapsed) AS elapsed,
    iif(total(enabled) AND NOT total(running), NULL, total(amount)) AS amount,
    total(running) AS running, total(enabled) AS enabled,
    iif(rtrim(name, 'ukh') GLOB '*[:/]', substr(name, length(rtrim(name, 'ukh')) + 1), '')
      AS levels, group_concat(DISTINCT iif(type IN (0, 3), config >> 32, 0)) AS pmu,
    config & 0xffffffff AS code{key_columns}
  FROM series JOIN kinds ON id = event_id GROUP BY part, trace_id, name, leader, nth),
-- Traces that add up are taken to follow each other, so a rate is their mean.
t AS (
  SELECT part, min(id) AS id, {source} AS source, name, type, unit, levels, pmu, code{key_names},
    coalesce(sum(elapsed) FILTER (WHERE amount NOT NULL), sum(elapsed)) AS elapsed,
    sum(amount) AS amount, 100 * total(running) / total(enabled) AS counted
  FROM by_trace GROUP BY part, source, name, leader, nth),
-- An event, by its type and code, and the event to divide it by.
ratios (type, code, base_type, base_code, factor, meaning) AS (
  VALUES (0, 0, 0, 1, 1, 'cycles per instruction'), (0, 1, 0, 0, 1, 'instructions per cycle'),
    (0, 3, 0, 2, 100, '% of cache references'), (0, 5, 0, 4, 100, '% of branches'),
    (0, 7, 0, 0, 100, '% of cycles'), (0, 8, 0, 0, 100, '% of cycles')
  UNION SELECT 3, code, 3, code - 0x10000, 100, '% of accesses' FROM t WHERE type = 3),
quotients AS (
  SELECT t.part, t.id, min(base.id), factor * t.amount / base.amount AS ratio, meaning
  FROM t JOIN ratios USING (type, code) JOIN t AS base
    ON (base.source, base.type, base.code, base.pmu, base.levels)
      = (t.source, base_type, base_code, t.pmu, t.levels) AND base.part IS t.part
  GROUP BY 1, 2
  UNION ALL
  SELECT part, id, id, amount / elapsed, 'CPUs' FROM t WHERE unit = 'nanoseconds')
SELECT {leading_keys}{naming_columns},
  iif(unit IN ('events', 'nanoseconds'), CAST(round(amount) AS INTEGER), amount) AS count,
  nullif(unit, 'events') AS unit,
  iif(unit = 'nanoseconds', NULL, round(amount * 1e9 / elapsed, 4)) AS per_second,
  round(ratio, 4) AS ratio, meaning, round(counted, 2) AS counted_percent,
  CAST(elapsed AS INTEGER) AS elapsed_ns
FROM t LEFT JOIN quotients ON quotients.id = t.id AND quotients.part IS t.part
ORDER BY t.part, t.id;

-- {source} if adds_up = yes
''{key_text}
-- {source}
trace_id

-- {key_trace}
kinds.trace_id

-- {part} if by = event
-- What tells the parts of a count apart, given a row of `counters`.
0
-- {naming_columns} if by = event
t.name AS event

-- {part} if by = time
time - (SELECT min(time - duration) FROM counters)
-- {naming_columns} if by = time
t.part AS time_ns, t.name AS event

-- {part} if by = cpu
cpu
-- {naming_columns} if by = cpu
t.part AS cpu, t.name AS event

-- {part} if by = thread
thread_id
-- {naming_columns} if by = thread
(SELECT tid FROM threads WHERE id = t.part) AS tid,
  (SELECT name FROM threads WHERE id = t.part) AS comm, t.name AS event
