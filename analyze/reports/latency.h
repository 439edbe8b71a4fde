/**
 * @file
 * The SQL that sums up how long calls took.
 */
#pragma once

/**
 * For a WITH clause that has `bins (key, duration, n)`: `n` calls of that duration, which is NULL
 * if they did not return. Equal durations are common, so ranking bins beats ranking calls. A
 * percentile is the duration of a real call: the first that reaches the rank.
 */
#define SQL_LATENCY                                                                                       \
	"ranked AS (\n"                                                                                   \
	"  SELECT key, duration, n,\n"                                                                    \
	"    100.0 * sum(n) FILTER (WHERE duration NOT NULL) OVER (PARTITION BY key ORDER BY duration)\n" \
	"      / sum(n) FILTER (WHERE duration NOT NULL) OVER (PARTITION BY key) AS rank\n"               \
	"  FROM bins),\n"                                                                                 \
	"latency AS (\n"                                                                                  \
	"  SELECT key, sum(n) AS calls, sum(n) FILTER (WHERE duration IS NULL) AS unfinished,\n"          \
	"    CAST(total(n * duration) AS INTEGER) AS sum_ns,\n"                                           \
	"    min(duration) FILTER (WHERE rank >= 50) AS p50_ns,\n"                                        \
	"    min(duration) FILTER (WHERE rank >= 99) AS p99_ns, max(duration) AS max_ns\n"                \
	"  FROM ranked GROUP BY key)"
