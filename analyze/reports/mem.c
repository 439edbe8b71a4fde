/**
 * @file
 * xrep mem: which code touched which memory, and what it cost.
 */
#include "analyze/show/by_event.h"

EMBED(mem_sql, "analyze/reports/mem.sql");

static const char *const groupings[] = {
	"access", "level", "symbol", "mapping", "page", "cacheline"
};

static struct error *parse_grouping(const char *text, void *keys)
{
	return group_keys_parse(
		text, (struct key_choice){ FLEET_KEYS, groupings, ARRAY_SIZE(groupings) }, keys);
}

static const struct cli_option options[] = {
	{ "by", 0, "KEY,...", parse_grouping, 0,
	  "one of access, level, symbol, mapping, page and cacheline; host, cgroup, label:KEY" },
	{ 0 },
};

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	struct group_keys keys = *(const struct group_keys *)analysis->own_options;
	const char *by = groupings[keys.grouping];
	analysis->wants_host = group_keys_kinds(&keys) & BIT(BY_HOST);
	if (!strcmp(by, "page") || !strcmp(by, "cacheline"))
		group_keys_add_host(&keys);
	group_keys_fill(sql, mem_sql, &keys, SQL_SETTINGS({ "by", by }));
	return NULL;
}

const struct report mem_report = {
	.name = "mem",
	.summary = "which code touched which memory",
	.examples = "  xrep mem                 after xrec -d -e page-faults, or perf mem record\n"
		    "  xrep mem --by cacheline  lines that several threads share\n",
	.options = options,
	.options_size = sizeof(struct group_keys),
	.write_sql = write_sql,
	.show = by_event_show,
	.details = "period",
	.if_empty = "no sample has a data address or a weight",
	.recording = { SQL_NO_SAMPLES, "record with -d or -W" },
	.terminal_rows = 25,
};
