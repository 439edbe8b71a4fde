/**
 * @file
 * xrep callers and xrep callees: the calls into a function, and out of it.
 *
 * A row has the samples whose stack holds that call, however many times it does.
 */
#include "analyze/by_event.h"
#include "analyze/function_operand.h"

#define FUNCTION_OF(node) "coalesce(" node ".symbol_id, -" node ".dso_id, 0)"

/** Of a `caller` and a `callee`, `own` is the wanted function and `other` makes the row. */
static struct error *write_sql(struct analysis *analysis, struct buffer *sql, const char *own,
			       const char *other)
{
	TRY(function_operand_start_sql(analysis, sql));
	AUTO_FREE char *own_id = mem_printf(FUNCTION_OF("%s"), own, own);
	AUTO_FREE char *other_id = mem_printf(FUNCTION_OF("%s"), other, other);
	buffer_printf(
		sql,
		",\n"
		"edges AS (\n"
		"  SELECT callee.id, callee.parent_id, callee.event_id, callee.total_samples,\n"
		"    callee.total_period, %3$s.dso_id, %3$s.symbol_id, %3$s.reentered,\n"
		"    %2$s AS other\n"
		"  FROM call_tree AS callee CROSS JOIN call_tree AS caller ON caller.id = callee.parent_id\n"
		"  WHERE %1$s IN wanted),\n"
		"-- Under recursion, climb from each call until the same call is found above it.\n"
		"climb (id, other, node_id, repeated) AS (\n"
		"  SELECT id, other, parent_id, 0 FROM edges WHERE reentered\n"
		"  UNION ALL\n"
		"  SELECT climb.id, other, caller.id,\n"
		"    %2$s = other\n"
		"    AND %1$s IN wanted\n"
		"  FROM climb JOIN call_tree AS callee ON callee.id = node_id\n"
		"  JOIN call_tree AS caller ON caller.id = callee.parent_id AND caller.id < callee.id\n"
		"  WHERE NOT repeated)\n"
		"SELECT whole.event, round(sum(total_period) / one_percent, 4) AS total_percent,\n"
		"  sum(total_samples) AS samples, sum(total_period) AS period,\n"
		"  " SQL_FUNCTION_LABEL " AS symbol, dsos.name AS dso\n"
		"FROM edges\n"
		"JOIN events ON events.id = edges.event_id\n"
		"JOIN whole ON whole.event = events.label\n"
		"LEFT JOIN symbols ON symbols.id = edges.symbol_id\n"
		"LEFT JOIN dsos ON dsos.id = edges.dso_id\n"
		"WHERE edges.id NOT IN (SELECT id FROM climb WHERE repeated)\n"
		"GROUP BY whole.id, other\n"
		"ORDER BY whole.id, 4 DESC, symbol",
		own_id, other_id, other);
	return NULL;
}

static struct error *write_callers_sql(struct analysis *analysis, struct buffer *sql)
{
	return write_sql(analysis, sql, "callee", "caller");
}

static struct error *write_callees_sql(struct analysis *analysis, struct buffer *sql)
{
	return write_sql(analysis, sql, "caller", "callee");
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
	.write_sql = write_callers_sql,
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
	.write_sql = write_callees_sql,
	.show = show,
	.show_reads = SQL_FUNCTION_READS,
	.details = "period",
	.if_empty = "no stack shows it calling anything",
	.terminal_rows = 25,
};
