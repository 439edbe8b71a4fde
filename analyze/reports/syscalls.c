/**
 * @file
 * xrep syscalls: which system calls, how slow, and how they failed.
 */
#include "analyze/report.h"
#include "analyze/reports/latency.h"

const struct report syscalls_report = {
	.name = "syscalls",
	.summary = "counts, errors and durations of system calls (xrec --syscalls)",
	.examples = "  xrep syscalls               the calls that took longest in all\n"
		    "  xrep syscalls --tid 1234    those of one thread\n",
	.sql = "WITH bins AS MATERIALIZED (\n"
	       "  SELECT name AS key, duration, error, count(*) AS n FROM syscalls GROUP BY 1, 2, 3),\n" SQL_LATENCY
	       ",\n"
	       "failures AS (\n"
	       "  SELECT key, sum(n) AS errors, group_concat(error || ' ' || n, ', ') AS error_names\n"
	       "  FROM (SELECT key, error, sum(n) AS n FROM bins WHERE error NOT NULL\n"
	       "    GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2)\n"
	       "  GROUP BY key)\n"
	       "SELECT key AS name, calls, sum_ns AS total_ns, p50_ns, p99_ns, max_ns, unfinished,\n"
	       "  coalesce(errors, 0) AS errors, error_names\n"
	       "FROM latency LEFT JOIN failures USING (key)\n"
	       "ORDER BY total_ns DESC, name",
	.if_empty = "there are no system calls; record with xrec --syscalls",
	.terminal_rows = 40,
};
