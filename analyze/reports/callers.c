/**
 * @file
 * xrep callers and xrep callees: the calls into a function, and out of it.
 *
 * A row has the samples whose stack holds that call, however many times it does.
 */
#include "analyze/reports/function_operand.h"
#include "analyze/show/by_event.h"

EMBED(callers_sql, "analyze/reports/callers.sql");

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	return function_operand_fill(analysis, sql, callers_sql);
}

static struct error *show(struct analysis *analysis, const struct result *result)
{
	return function_operand_introduce(analysis) ?: by_event_show(analysis, result);
}

const struct report callers_report = {
	.name = "callers",
	.summary = "who calls a function",
	.operand = "FUNCTION",
	.examples = "  xrep callers malloc\n",
	.write_sql = write_sql,
	.show = show,
	.show_reads = SQL_FUNCTION_READS,
	.details = "period",
	.if_empty = "no stack shows a caller: it is outermost, or no stacks were recorded",
	.terminal_rows = 25,
};

const struct report callees_report = {
	.name = "callees",
	.summary = "what a function calls",
	.operand = "FUNCTION",
	.examples = "  xrep callees main\n",
	.write_sql = write_sql,
	.show = show,
	.show_reads = SQL_FUNCTION_READS,
	.details = "period",
	.if_empty = "no stack shows it calling anything",
	.terminal_rows = 25,
};
