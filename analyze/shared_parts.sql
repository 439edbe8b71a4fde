-- Parts that any report's template may name. See sql_template.h.

-- {function_label}
-- A function's name, as every format spells it, in a query that joins `symbols` and `dsos`.
coalesce(symbols.label, {function_name})

-- {function_name}
-- The same without what tells namesakes apart, which differs between recordings.
coalesce(symbols.name, '[' || trim(dsos.name, '[]') || ']', '[unknown]')

-- {node_name}
-- For `tree_nodes`, unless the report has its own.
{function_name}

-- {whole}
-- For a WITH clause: what the shares of each event are shares of. `id` gives their order.
whole AS (
  SELECT label AS event, min(id) AS id, total(period) / 100 AS one_percent
  FROM events GROUP BY label)

-- {events_by_name}
-- What there is to know of each event, in order.
SELECT label AS name, min(id), leader_id, unit, type, sum(samples) AS samples, sum(period) AS period
FROM events GROUP BY label ORDER BY 2

-- {accounts}
-- For a WITH clause: the true CPU time of each whole recording. The kernel's figures are of whole
-- processes and quarters of a second, so no filter cuts them exactly. A selection has no nameless row.
accounts AS (
  SELECT trace_id, sum(used) AS used, max(sum(used - sampled), 0) AS unsampled
  FROM program_times GROUP BY 1 HAVING max(name IS NULL))

-- {wanted}
-- For a WITH clause, with the settings of function_operand_fill(): the functions that match.
-- A match is a symbol's id, or for a binary's unnamed code minus the binary's id.
-- Code that functions share is named `a | b`, and matches as each of them does.
-- A scope ends in `::` or a dot, and a label's file may lack its folders.
exact AS (SELECT id FROM symbols WHERE {function} IN (name, linkage_name, label)
  OR instr(' | ' || name || ' | ', ' | ' || {function} || ' | ')),
scoped AS (SELECT id, name, label, '::' || replace(name, ' | ', ' | ::') || ' | ' AS names FROM symbols),
wanted AS (
  SELECT id FROM exact
  UNION SELECT id FROM scoped WHERE NOT EXISTS (SELECT * FROM exact)
    AND (names GLOB '*::' || {pattern} || ' | *' OR names GLOB '*::' || {pattern} || '<*> | *'
      OR '::' || label GLOB '*::' || {pattern}
      OR name GLOB '*.' || {pattern} AND name NOT GLOB 'JS:*' OR name GLOB 'JS:' || {pattern} || ' *'
      OR instr({function}, '@') AND ('.' || label GLOB '*.' || {pattern}
        OR '.' || label GLOB '*.' || replace({pattern}, '@', '@*/')))
  UNION SELECT -id FROM dsos WHERE {function} = '[' || trim(name, '[]') || ']'
  UNION SELECT 0 WHERE {function} = '[unknown]')

-- {in_kernel}
dsos.kind IN ('kernel', 'module', 'kernel code')

-- {tree_nodes}
-- What merged_tree_load() reads. Rows merge later, so none may be left out for being small.
SELECT events.label AS event, node.id, node.parent_id,
  coalesce(node.symbol_id, -node.dso_id, 0) AS function_id,
  {node_name} AS symbol, dsos.name AS dso,
  {in_kernel} AS in_kernel, dsos.kind = 'runtime' AS in_runtime,
  self_samples, self_period, total_samples, total_period
FROM call_tree AS node
LEFT JOIN events ON events.id = node.event_id
LEFT JOIN symbols ON symbols.id = node.symbol_id
LEFT JOIN dsos ON dsos.id = node.dso_id
ORDER BY node.id

-- {key_value} if kind = host
-- For group_keys_fill(). The report has the parts `key_trace` and `key_comm`, which give a row's ids.
(SELECT hostname FROM traces WHERE traces.id = {key_trace})
-- {key_value} if kind = label:KEY
(SELECT labels.value FROM labels WHERE labels.trace_id = {key_trace} AND labels.key = {label})
-- {key_value} if kind = cgroup
(SELECT cgroup FROM comms AS its WHERE its.id = {key_comm})
-- {key_value} if kind = comm
(SELECT comm FROM comms AS its WHERE its.id = {key_comm})
-- {key_value} if kind = symbol
{function_name}
-- {key_value} if kind = dso
coalesce(dsos.name, '[unknown]')

-- {key_trace}
-- Unless the report has its own, its rows have a `thread_id` and a `comm_id`.
(SELECT trace_id FROM threads JOIN processes ON processes.id = threads.process_id
    WHERE threads.id = thread_id)
-- {key_comm}
comm_id

-- {latency}
-- For a WITH clause that has `bins (key, duration, n, elapsed)`, and the columns of
-- group_keys_fill(): `n` calls of that duration, which
-- is NULL if they did not return, and the time that they add to the total, returned or not.
-- Equal durations are common, so ranking bins beats ranking calls.
-- A percentile is the duration of a real call: the first that reaches the rank.
ranked AS (
  SELECT key{key_names}, duration, n, elapsed,
    100.0 * sum(n) FILTER (WHERE duration NOT NULL) OVER (PARTITION BY key{key_names} ORDER BY duration)
      / sum(n) FILTER (WHERE duration NOT NULL) OVER (PARTITION BY key{key_names}) AS rank
  FROM bins),
latency AS (
  SELECT key{key_names}, sum(n) AS calls, sum(n) FILTER (WHERE duration IS NULL) AS unfinished,
    CAST(total(elapsed) AS INTEGER) AS total_ns,
    min(duration) FILTER (WHERE rank >= 50) AS p50_ns,
    min(duration) FILTER (WHERE rank >= 99) AS p99_ns, max(duration) AS max_ns
  FROM ranked GROUP BY key{key_names})
