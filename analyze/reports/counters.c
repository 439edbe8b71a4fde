/**
 * @file
 * xrep counters: how many of each event, with rates and the usual ratios.
 */
#include "analyze/report.h"

EMBED(counters_sql, "analyze/reports/counters.sql");

static const char *const splits[] = { "event", "time", "cpu", "thread" };

static struct error *parse_split(const char *text, void *keys)
{
	return group_keys_parse(text, (struct key_choice){ TRACE_KEYS, splits, ARRAY_SIZE(splits) },
				keys);
}

static const struct cli_option options[] = {
	{ "by", 0, "KEY,...", parse_split, 0,
	  "event (the default), time, cpu or thread; host, label:KEY" },
	{ 0 },
};

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	struct group_keys keys = *(const struct group_keys *)analysis->own_options;
	const char *by = splits[keys.grouping], *adds_up = keys.count ? "yes" : "no";
	analysis->wants_host = group_keys_kinds(&keys) & BIT(BY_HOST);
	if (!keys.count || !strcmp(by, "cpu") || !strcmp(by, "thread"))
		group_keys_add_host(&keys);
	analysis->output.style.without_bar = "counted_percent";
	group_keys_fill(sql, counters_sql, &keys,
			SQL_SETTINGS({ "by", by }, { "adds_up", adds_up }));
	return NULL;
}

const struct report counters_report = {
	.name = "counters",
	.summary = "counts, rates and ratios of events (xrec --stat)",
	.examples = "  xrep counters               totals, scaled for multiplexing\n"
		    "  xrep counters --by time     each interval of xrec --stat -I\n",
	.options = options,
	.options_size = sizeof(struct group_keys),
	.write_sql = write_sql,
	.dispensable = "unit elapsed_ns",
	.if_empty = "nothing was counted",
	.recording = { "SELECT 1 FROM events WHERE kind = 'sampled' AND NOT samples "
		       "AND frequency IS NULL AND name NOT GLOB 'dummy*'",
		       "record with xrec --stat" },
};
