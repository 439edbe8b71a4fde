/**
 * @file
 * xrep calls: how long the calls of probed functions took.
 */
#include "analyze/report.h"

EMBED(calls_sql, "analyze/reports/calls.sql");

const struct report calls_report = {
	.name = "calls",
	.summary = "counts and durations of calls of probed functions (xrec --calls)",
	.examples = "  xrep calls                  the functions that took longest in all\n",
	.sql = calls_sql,
	.dispensable = "dso",
	.if_empty = "no probed function was seen to be called",
	.recording = { "SELECT 1 FROM events WHERE name = 'calls'",
		       "record with xrec --calls BINARY:FUNCTION" },
	.terminal_rows = 40,
};
