WITH bins AS MATERIALIZED (
  -- SQLite sorts fastest when the first key is an integer, and the rows are narrow.
  SELECT name AS key, duration, error, count(*) AS n, 1.0 * duration * count(*) AS elapsed{key_columns}
  FROM syscalls WHERE duration NOT NULL GROUP BY 2, 1, 3{key_names}
  UNION ALL
  -- An exit holds nobody up, since its caller never goes on.
  SELECT name, NULL, error, count(*),
    total(end_time - start_time) FILTER (WHERE name NOT IN ('exit', 'exit_group')){key_columns}
  FROM syscalls WHERE duration IS NULL GROUP BY 1, 3{key_names}),
{latency},
failures AS (
  SELECT failed, sum(n) AS errors, group_concat(error || ' ' || n, ', ') AS error_names
  FROM (SELECT key{key_text} AS failed, error, sum(n) AS n FROM bins WHERE error NOT NULL
    GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2)
  GROUP BY failed)
SELECT {leading_keys}key AS name, calls, total_ns, p50_ns, p99_ns, max_ns, unfinished,
  coalesce(errors, 0) AS errors, error_names
FROM latency LEFT JOIN failures ON failed = key{key_text}
ORDER BY total_ns DESC, name{key_names};
