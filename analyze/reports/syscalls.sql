WITH bins AS MATERIALIZED (
  -- SQLite sorts fastest when the first key is an integer, and the rows are narrow.
  SELECT name AS key, duration, error, count(*) AS n, 1.0 * duration * count(*) AS elapsed
  FROM syscalls WHERE duration NOT NULL GROUP BY 2, 1, 3
  UNION ALL
  -- An exit holds nobody up, since its caller never goes on.
  SELECT name, NULL, error, count(*),
    total(end_time - start_time) FILTER (WHERE name NOT IN ('exit', 'exit_group'))
  FROM syscalls WHERE duration IS NULL GROUP BY 1, 3),
{latency},
failures AS (
  SELECT key, sum(n) AS errors, group_concat(error || ' ' || n, ', ') AS error_names
  FROM (SELECT key, error, sum(n) AS n FROM bins WHERE error NOT NULL
    GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2)
  GROUP BY key)
SELECT key AS name, calls, total_ns, p50_ns, p99_ns, max_ns, unfinished,
  coalesce(errors, 0) AS errors, error_names
FROM latency LEFT JOIN failures USING (key)
ORDER BY total_ns DESC, name;
