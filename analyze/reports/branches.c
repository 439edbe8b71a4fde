/**
 * @file
 * xrep branches: the branches that were taken most, from branch stacks.
 */
#include "analyze/by_event.h"

#define SYMBOLS                                                                                    \
	"coalesce(from_symbol, '[' || trim(from_dso, '[]') || ']', '[unknown]') AS from_symbol,\n" \
	"  coalesce(to_symbol, '[' || trim(to_dso, '[]') || ']', '[unknown]') AS to_symbol"

static const struct grouping {
	const char *name, *columns, *key;
} groupings[] = {
	{ "symbol", SYMBOLS ", from_dso, to_dso", "6, 7, 8, 9" },
	{ "line", SYMBOLS ",\n  from_file, from_line, to_file, to_line", "6, 7, 8, 9, 10, 11" },
	{ "address", SYMBOLS ",\n  from_ip AS from_address, to_ip AS to_address, branch.type",
	  "6, 7, 8, 9, 10" },
};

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
	const struct grouping *by = &groupings[own->by];
	buffer_printf(
		sql,
		"WITH " SQL_WHOLE "\n"
		"SELECT whole.event,\n"
		"  round(100.0 * count(*) / sum(count(*)) OVER (PARTITION BY whole.id), 4)\n"
		"    AS share_percent,\n"
		"  count(*) AS branches, round(100 * avg(mispredicted), 4) AS mispredicted_percent,\n"
		"  round(avg(nullif(cycles, 0)), 2) AS mean_cycles,\n"
		"  %s\n"
		"FROM branches_view AS branch\n"
		"JOIN samples ON samples.id = branch.sample_id\n"
		"JOIN events ON events.id = samples.event_id\n"
		"JOIN whole ON whole.event = events.label\n"
		"GROUP BY whole.id, %s\n"
		"ORDER BY whole.id, %s3 DESC, %s",
		by->columns, by->key, own->by_misses ? "sum(mispredicted) DESC, " : "", by->key);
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
	.if_empty = "no sample has a branch stack: record with -b",
	.terminal_rows = 25,
};
