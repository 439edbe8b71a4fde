/**
 * @file
 * xrep calls: how long the calls of probed functions took.
 */
#include "analyze/report.h"
#include "analyze/reports/latency.h"

const struct report calls_report = {
	.name = "calls",
	.summary = "counts and durations of calls of probed functions (xrec --calls)",
	.examples = "  xrep calls                  the functions that took longest in all\n",
	.sql = "WITH timed AS (\n"
	       "  SELECT symbol_id, return_time - call_time AS duration,\n"
	       "    -- So that the total counts a recursive call's time once.\n"
	       "    call_time >= coalesce(max(return_time) OVER (PARTITION BY thread_id, symbol_id\n"
	       "      ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS outermost\n"
	       "  FROM calls),\n"
	       "bins AS MATERIALIZED (\n"
	       "  SELECT coalesce(symbol_id, 0) AS key, duration, count(*) AS n,\n"
	       "    sum(outermost) AS outermost\n"
	       "  FROM timed GROUP BY 1, 2),\n" SQL_LATENCY ",\n"
	       "totals AS (\n"
	       "  SELECT key, CAST(total(outermost * duration) AS INTEGER) AS total_ns\n"
	       "  FROM bins GROUP BY key)\n"
	       "SELECT calls, total_ns, p50_ns, p99_ns, max_ns, unfinished,\n"
	       "  " SQL_FUNCTION_LABEL " AS symbol, dsos.name AS dso\n"
	       "FROM latency JOIN totals USING (key)\n"
	       "LEFT JOIN symbols ON symbols.id = key LEFT JOIN dsos ON dsos.id = symbols.dso_id\n"
	       "ORDER BY total_ns DESC, key",
	.dispensable = "dso",
	.if_empty = "there are no calls; record with xrec --calls BINARY:FUNCTION",
	.terminal_rows = 40,
};
