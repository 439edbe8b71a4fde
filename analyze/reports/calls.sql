WITH timed AS (
  SELECT symbol_id, return_time - call_time AS duration, end_time - call_time AS elapsed,
    -- So that the total counts a recursive call's time once.
    call_time >= coalesce(max(end_time) OVER (PARTITION BY thread_id, symbol_id
      ORDER BY call_time, end_time DESC
      ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS outermost{key_columns}
  FROM calls),
bins AS MATERIALIZED (
  SELECT coalesce(symbol_id, 0) AS key, duration, count(*) AS n,
    total(outermost * elapsed) AS elapsed{key_names}
  FROM timed GROUP BY 1, 2{key_names}),
{latency}
SELECT calls, total_ns, p50_ns, p99_ns, max_ns, unfinished,
  {leading_keys}{function_label} AS symbol, dsos.name AS dso
FROM latency
LEFT JOIN symbols ON symbols.id = key LEFT JOIN dsos ON dsos.id = symbols.dso_id
ORDER BY total_ns DESC, symbol, dsos.path, calls DESC, max_ns DESC{key_names};
