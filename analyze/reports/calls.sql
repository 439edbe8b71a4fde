WITH timed AS (
  SELECT symbol_id, return_time - call_time AS duration,
    -- So that the total counts a recursive call's time once.
    call_time >= coalesce(max(return_time) OVER (PARTITION BY thread_id, symbol_id
      ORDER BY call_time, return_time DESC
      ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS outermost
  FROM calls),
bins AS MATERIALIZED (
  SELECT coalesce(symbol_id, 0) AS key, duration, count(*) AS n,
    sum(outermost) AS outermost
  FROM timed GROUP BY 1, 2),
{latency},
totals AS (
  SELECT key, CAST(total(outermost * duration) AS INTEGER) AS total_ns
  FROM bins GROUP BY key)
SELECT calls, total_ns, p50_ns, p99_ns, max_ns, unfinished,
  {function_label} AS symbol, dsos.name AS dso
FROM latency JOIN totals USING (key)
LEFT JOIN symbols ON symbols.id = key LEFT JOIN dsos ON dsos.id = symbols.dso_id
ORDER BY total_ns DESC, symbol, dsos.path, calls DESC, max_ns DESC;
