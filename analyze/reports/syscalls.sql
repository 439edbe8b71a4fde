WITH bins AS MATERIALIZED (
  SELECT name AS key, duration, error, count(*) AS n,
    -- An exit holds nobody up, since its caller never goes on.
    total(end_time - start_time) FILTER (WHERE name NOT IN ('exit', 'exit_group')) AS elapsed
  FROM syscalls GROUP BY 2, 1, 3), -- SQLite sorts fastest when the first key is an integer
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
