/**
 * @file
 * xrep sched: how each thread spent its time.
 */
#include "analyze/report.h"

EMBED(sched_sql, "analyze/reports/sched.sql");

const struct report sched_report = {
	.name = "sched",
	.summary = "each thread's running, runnable and blocked time (xrec --off-cpu)",
	.examples = "  xrep sched                  the busiest threads first\n"
		    "  xrep sched --pid 1234       those of one process\n",
	.sql = sched_sql,
	.dispensable = "preemptions pid",
	.if_empty = "there are no context switches",
	.recording = { SQL_SWITCHES_RECORDED, "record with xrec --off-cpu" },
	.terminal_rows = 25,
};
