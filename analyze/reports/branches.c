/**
 * @file
 * xrep branches: the branches that were taken most, from branch stacks.
 */
#include "analyze/show/by_event.h"

EMBED(branches_sql, "analyze/reports/branches.sql");

static const char *const groupings[] = { "symbol", "line", "address" };

struct branches_options {
	size_t by;
	bool by_misses;
};

CLI_DEFINE_CHOICE_PARSER(parse_grouping, groupings)

static const struct cli_option options[] = {
	{ "by", 0, "WHAT", parse_grouping, offsetof(struct branches_options, by),
	  "symbol (the default), line or address" },
	{ "mispredicted", 0, NULL, cli_parse_flag, offsetof(struct branches_options, by_misses),
	  "sort by the number of mispredictions" },
	{ 0 },
};

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	const struct branches_options *own = analysis->own_options;
	const char *sort = own->by_misses ? "mispredicted" : "taken";
	sql_template_fill(sql, branches_sql,
			  SQL_SETTINGS({ "by", groupings[own->by] }, { "sort", sort }));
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
