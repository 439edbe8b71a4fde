/**
 * @file
 * xrep counters: how many of each event, with rates and the usual ratios.
 */
#include "analyze/report.h"

EMBED(counters_sql, "analyze/reports/counters.sql");

static const char *const splits[] = { "event", "time", "cpu", "thread" };

CLI_DEFINE_CHOICE_PARSER(parse_split, splits)

static const struct cli_option options[] = {
	{ "by", 0, "WHAT", parse_split, 0, "event (the default), time, cpu or thread" },
	{ 0 },
};

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	const char *by = splits[*(const size_t *)analysis->own_options];
	analysis->output.style.without_bar = "counted_percent";
	sql_template_fill(sql, counters_sql, SQL_SETTINGS({ "by", by }));
	return NULL;
}

const struct report counters_report = {
	.name = "counters",
	.summary = "counts, rates and ratios of events (xrec --stat)",
	.examples = "  xrep counters               totals, scaled for multiplexing\n"
		    "  xrep counters --by time     each interval of xrec --stat -I\n",
	.options = options,
	.options_size = sizeof(size_t),
	.write_sql = write_sql,
	.dispensable = "unit elapsed_ns",
	.if_empty = "nothing was counted",
	.recording = { "SELECT 1 FROM events WHERE kind = 'sampled' AND NOT samples "
		       "AND frequency IS NULL AND name NOT GLOB 'dummy*'",
		       "record with xrec --stat" },
};
