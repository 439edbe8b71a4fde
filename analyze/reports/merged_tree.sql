-- Two uses of a query of `tree_nodes`. SQLite leaves out the joins whose columns are not asked for,
-- so that the pass over all nodes looks up no name.

-- {numbers}
SELECT id, parent_id, function_id, self_samples, self_period, total_samples, total_period
FROM ({nodes}) ORDER BY id

-- {names}
SELECT event, symbol, dso, in_kernel, in_runtime FROM ({nodes}) WHERE id = ?1
