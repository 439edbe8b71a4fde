/**
 * @file
 * xrep branches: the branches that were taken most, from branch stacks.
 */
#include "analyze/show/by_event.h"

EMBED(branches_sql, "analyze/reports/branches.sql");

static const char *const groupings[] = { "symbol", "line", "address" };

struct branches_options {
	struct group_keys by;
	bool by_misses;
};

static struct error *parse_grouping(const char *text, void *keys)
{
	return group_keys_parse(
		text, (struct key_choice){ FLEET_KEYS, groupings, ARRAY_SIZE(groupings) }, keys);
}

static const struct cli_option options[] = {
	{ "by", 0, "KEY,...", parse_grouping, offsetof(struct branches_options, by),
	  "symbol (the default), line or address; host, cgroup, label:KEY" },
	{ "mispredicted", 0, NULL, cli_parse_flag, offsetof(struct branches_options, by_misses),
	  "sort by the number of mispredictions" },
	{ 0 },
};

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	const struct branches_options *own = analysis->own_options;
	const char *sort = own->by_misses ? "mispredicted" : "taken";
	analysis->wants_host = group_keys_kinds(&own->by) & BIT(BY_HOST);
	group_keys_fill(sql, branches_sql, &own->by,
			SQL_SETTINGS({ "by", groupings[own->by.grouping] }, { "sort", sort }));
	return NULL;
}

const struct report branches_report = {
	.name = "branches",
	.summary = "the branches taken most, and how well they were predicted",
	.examples = "  xrep branches                           after xrec -b\n"
		    "  xrep branches --by line --mispredicted  where the CPU guesses wrong\n",
	.options = options,
	.options_size = sizeof(struct branches_options),
	.write_sql = write_sql,
	.show = by_event_show,
	.details = "from_dso to_dso",
	.if_empty = "no sample has a branch stack",
	.recording = { SQL_NO_SAMPLES, "record with -b" },
	.terminal_rows = 25,
};
