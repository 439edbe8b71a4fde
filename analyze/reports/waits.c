/**
 * @file
 * xrep waits: where threads blocked.
 */
#include "analyze/report.h"

EMBED(waits_sql, "analyze/reports/waits.sql");

const struct report waits_report = {
	.name = "waits",
	.summary = "where threads blocked, and for how long (xrec --off-cpu)",
	.examples = "  xrep waits                  the longest waits, by the code that waited\n"
		    "  xrep waits --comm worker    of some threads only\n",
	.sql = waits_sql,
	.dispensable = "waits longest_ns unfinished",
	.if_empty = "no thread was seen to block",
	.recording = { SQL_SWITCHES_RECORDED, "record with xrec --off-cpu" },
	.terminal_rows = 25,
};
