-- What a comparison reads of each input. The setting `traces` is the ids of those that make up one run.

-- {all_traces}
SELECT id, path FROM traces ORDER BY id

-- {events}
SELECT label AS name, unit, kind, max(user_only) AND kind = 'sampled' AS user_only,
  sum(samples) AS samples, sum(period) AS period
FROM events WHERE kind != 'helper' AND trace_id IN ({traces}) GROUP BY label ORDER BY min(id)

-- {totals}
SELECT sum(used) AS used, sum(sampled) AS sampled,
  (SELECT sum(count) FROM losses WHERE trace_id IN ({traces})) AS lost,
  (SELECT count(damage) FROM traces WHERE id IN ({traces})) AS damaged
FROM program_times WHERE trace_id IN ({traces})

-- {own_nodes}
SELECT * FROM ({tree_nodes}) AS nodes
WHERE (SELECT trace_id FROM call_tree JOIN events ON events.id = event_id WHERE call_tree.id = nodes.id)
  IN ({traces});
