{query};

-- {query} if rows = functions
-- Run on each input. Nodes are then matched by name.
{tree_nodes}

-- {query} if rows = groups
-- The same, and matched by their keys.
SELECT trace_id, event, in_kernel, sum(samples) AS samples, sum(period) AS period,
  ''{key_text} AS key{key_names}
FROM (
  SELECT events.trace_id, events.label AS event, t.samples, t.period,
    {in_kernel} AS in_kernel{key_columns}
  FROM stack_totals AS t JOIN events ON events.id = t.event_id
  LEFT JOIN stacks ON stacks.id = t.stack_id LEFT JOIN frames ON frames.id = stacks.frame_id
  LEFT JOIN symbols ON symbols.id = frames.symbol_id LEFT JOIN dsos ON dsos.id = frames.dso_id)
GROUP BY trace_id, event, in_kernel, key

-- {key_trace}
events.trace_id
-- {key_comm}
t.comm_id
