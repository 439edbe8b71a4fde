/**
 * @file
 * xrep mem: which code touched which memory, and what it cost.
 */
#include "analyze/show/by_event.h"

EMBED(mem_sql, "analyze/reports/mem.sql");

static const char *const groupings[] = {
	"access", "level", "symbol", "mapping", "page", "cacheline"
};

CLI_DEFINE_CHOICE_PARSER(parse_grouping, groupings)

static const struct cli_option options[] = {
	{ "by", 0, "WHAT", parse_grouping, 0, "access, level, symbol, mapping, page or cacheline" },
	{ 0 },
};

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	const char *by = groupings[*(const size_t *)analysis->own_options];
	sql_template_fill(sql, mem_sql, SQL_SETTINGS({ "by", by }));
	return NULL;
}

const struct report mem_report = {
	.name = "mem",
	.summary = "which code touched which memory",
	.examples = "  xrep mem                 after xrec -d -e page-faults, or perf mem record\n"
		    "  xrep mem --by cacheline  lines that several threads share\n",
	.options = options,
	.options_size = sizeof(size_t),
	.write_sql = write_sql,
	.show = by_event_show,
	.details = "period",
	.if_empty = "no sample has a data address or a weight",
	.recording = { SQL_NO_SAMPLES, "record with -d or -W" },
	.terminal_rows = 25,
};
