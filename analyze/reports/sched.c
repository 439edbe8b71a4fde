/**
 * @file
 * xrep sched: how each thread spent its time.
 */
#include "analyze/report.h"

const struct report sched_report = {
	.name = "sched",
	.summary = "each thread's running, runnable and blocked time (xrec --off-cpu)",
	.examples = "  xrep sched                  the busiest threads first\n"
		    "  xrep sched --pid 1234       those of one process\n",
	.sql = "SELECT running AS running_ns, runnable AS runnable_ns, blocked AS blocked_ns,\n"
	       "  blocks, preemptions, longest_runnable AS longest_delay_ns, pid, tid, name AS comm\n"
	       "FROM thread_times JOIN threads ON threads.id = thread_id\n"
	       "ORDER BY running + runnable DESC, blocked DESC, threads.id",
	.dispensable = "preemptions pid",
	.if_empty = "there are no context switches; record with xrec --off-cpu",
	.terminal_rows = 25,
};
