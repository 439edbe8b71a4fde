/**
 * @file
 * xrep syscalls: which system calls, how slow, and how they failed.
 */
#include "analyze/report.h"

EMBED(syscalls_sql, "analyze/reports/syscalls.sql");

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	analysis->wants_host = group_keys_kinds(analysis->own_options) & BIT(BY_HOST);
	group_keys_fill(sql, syscalls_sql, analysis->own_options, NULL);
	return NULL;
}

const struct report syscalls_report = {
	.name = "syscalls",
	.summary = "counts, errors and durations of system calls (xrec --syscalls)",
	.examples = "  xrep syscalls               the calls that took longest in all\n"
		    "  xrep syscalls --tid 1234    those of one thread\n",
	.options = fleet_key_options,
	.options_size = sizeof(struct group_keys),
	.write_sql = write_sql,
	.if_empty = "no system call was seen to begin",
	.recording = { "SELECT 1 FROM events WHERE name = 'syscalls'",
		       "record with xrec --syscalls" },
	.terminal_rows = 40,
};
