/**
 * @file
 * xrep calls: how long the calls of probed functions took.
 */
#include "analyze/report.h"

EMBED(calls_sql, "analyze/reports/calls.sql");

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	analysis->wants_host = group_keys_kinds(analysis->own_options) & BIT(BY_HOST);
	group_keys_fill(sql, calls_sql, analysis->own_options, NULL);
	return NULL;
}

const struct report calls_report = {
	.name = "calls",
	.summary = "counts and durations of calls of probed functions (xrec --calls)",
	.examples = "  xrep calls                  the functions that took longest in all\n",
	.options = fleet_key_options,
	.options_size = sizeof(struct group_keys),
	.write_sql = write_sql,
	.dispensable = "dso",
	.if_empty = "no probed function was seen to be called",
	.recording = { "SELECT 1 FROM events WHERE name = 'calls'",
		       "record with xrec --calls BINARY:FUNCTION" },
	.terminal_rows = 40,
};
