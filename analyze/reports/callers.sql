WITH {whole},
{wanted},
edges AS (
  SELECT callee.id, callee.parent_id, callee.event_id, callee.total_samples,
    callee.total_period, {other}.dso_id, {other}.symbol_id, {other}.reentered,
    {other_function} AS other
  FROM call_tree AS callee CROSS JOIN call_tree AS caller ON caller.id = callee.parent_id
  WHERE {own_function} IN wanted),
-- Under recursion, climb from each call until the same call is found above it.
climb (id, other, node_id, repeated) AS (
  SELECT id, other, parent_id, 0 FROM edges WHERE reentered
  UNION ALL
  SELECT climb.id, other, caller.id,
    {other_function} = other
    AND {own_function} IN wanted
  FROM climb JOIN call_tree AS callee ON callee.id = node_id
  JOIN call_tree AS caller ON caller.id = callee.parent_id AND caller.id < callee.id
  WHERE NOT repeated)
SELECT whole.event, round(sum(total_period) / one_percent, 4) AS total_percent,
  sum(total_samples) AS samples, sum(total_period) AS period,
  {function_label} AS symbol, dsos.name AS dso
FROM edges
JOIN events ON events.id = edges.event_id
JOIN whole ON whole.event = events.label
LEFT JOIN symbols ON symbols.id = edges.symbol_id
LEFT JOIN dsos ON dsos.id = edges.dso_id
WHERE edges.id NOT IN (SELECT id FROM climb WHERE repeated)
GROUP BY whole.id, other
ORDER BY whole.id, 4 DESC, symbol, dso, samples DESC;

-- {own} if report = callers
-- The end of a call that is the wanted function. The other end makes the row.
callee
-- {own} if report = callees
caller

-- {other} if report = callers
caller
-- {other} if report = callees
callee

-- {own_function}
coalesce({own}.symbol_id, -{own}.dso_id, 0)
-- {other_function}
coalesce({other}.symbol_id, -{other}.dso_id, 0)
