/**
 * @file
 * xrep mem: which code touched which memory, and what it cost.
 */
#include "analyze/by_event.h"

#define LEVEL "operation, level || iif(hit = 0, ' miss', '') AS level"
#define SYMBOL SQL_FUNCTION_LABEL " AS symbol"

static const struct grouping {
	const char *name, *columns, *key;
} groupings[] = {
	{ "access", LEVEL ", mapping,\n  " SYMBOL, "6, 7, 8, 9" },
	{ "level", LEVEL ", snoop, tlb", "6, 7, 8, 9" },
	{ "symbol", SYMBOL ", dsos.name AS dso", "6, 7" },
	{ "mapping", "mapping", "6" },
	{ "page", "access.address & -4096 AS address, mapping, threads.pid", "6, 7, 8" },
	{ "cacheline",
	  "access.address & -64 AS address, mapping, threads.pid,\n"
	  "  count(DISTINCT threads.id) AS threads, sum(snoop LIKE '%hit modified%') AS contended",
	  "6, 7, 8" },
};

CLI_DEFINE_CHOICE_PARSER(parse_grouping, groupings)

static const struct cli_option options[] = {
	{ "by", 0, "WHAT", parse_grouping, 0, "access, level, symbol, mapping, page or cacheline" },
	{ 0 },
};

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	const struct grouping *by = &groupings[*(const size_t *)analysis->own_options];
	buffer_printf(
		sql,
		"WITH " SQL_WHOLE "\n"
		"SELECT whole.event, round(sum(samples.period) / one_percent, 4) AS share_percent,\n"
		"  count(*) AS samples, sum(samples.period) AS period,\n"
		"  round(avg(nullif(weight, 0)), 2) AS mean_weight,\n"
		"  %s\n"
		"FROM memory_accesses AS access\n"
		"JOIN samples ON samples.id = access.sample_id\n"
		"JOIN events ON events.id = samples.event_id\n"
		"JOIN whole ON whole.event = events.label\n"
		"LEFT JOIN threads ON threads.id = samples.thread_id\n"
		"LEFT JOIN stacks ON stacks.id = samples.stack_id\n"
		"LEFT JOIN frames ON frames.id = stacks.frame_id\n"
		"LEFT JOIN symbols ON symbols.id = frames.symbol_id\n"
		"LEFT JOIN dsos ON dsos.id = frames.dso_id\n"
		"WHERE coalesce(access.address, nullif(weight, 0), level) NOT NULL\n"
		"GROUP BY whole.id, %s\n"
		"ORDER BY whole.id, 4 DESC, %s",
		by->columns, by->key, by->key);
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
	.if_empty = "no sample has a data address or a weight: record with -d or -W",
	.terminal_rows = 25,
};
