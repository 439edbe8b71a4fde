/**
 * @file
 * xrep waits: where threads blocked.
 */
#include "analyze/report.h"

EMBED(waits_sql, "analyze/reports/waits.sql");

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	analysis->wants_host = group_keys_kinds(analysis->own_options) & BIT(BY_HOST);
	group_keys_fill(sql, waits_sql, analysis->own_options, NULL);
	return NULL;
}

const struct report waits_report = {
	.name = "waits",
	.summary = "where threads blocked, and for how long (xrec --off-cpu)",
	.examples = "  xrep waits                  the longest waits, by the code that waited\n"
		    "  xrep waits --comm worker    of some threads only\n",
	.options = fleet_key_options,
	.options_size = sizeof(struct group_keys),
	.write_sql = write_sql,
	.dispensable = "waits longest_ns unfinished",
	.if_empty = "no thread was seen to block",
	.recording = { SQL_SWITCHES_RECORDED, "record with xrec --off-cpu" },
	.terminal_rows = 25,
};
