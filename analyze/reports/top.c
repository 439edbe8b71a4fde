/**
 * @file
 * xrep top: where the samples fell.
 */
#include "analyze/by_event.h"

#define MUCH_UNNAMED_PERCENT 10

/** One way to add samples up. */
struct grouping {
	const char *name;
	const char *with;  // further tables for the WITH clause
	const char *from;  // a table `t` with event_id and the four sums, and what it joins
	const char *key;   // tells its rows apart
	const char *names; // the columns that say what a row is
	bool has_totals;   // or else it has only `samples` and `period`
};

#define BY_COMM_ID                                                                     \
	",\n"                                                                          \
	"t AS (\n"                                                                     \
	"  SELECT event_id, comm_id, sum(samples) AS samples, sum(period) AS period\n" \
	"  FROM stack_totals GROUP BY comm_id, event_id)"
#define BY_TASK                                     \
	"t\n"                                       \
	"LEFT JOIN comms ON comms.id = t.comm_id\n" \
	"LEFT JOIN threads ON threads.id = comms.thread_id"

#define JOIN_FUNCTION                                     \
	"LEFT JOIN symbols ON symbols.id = t.symbol_id\n" \
	"LEFT JOIN dsos ON dsos.id = t.dso_id"

static const struct grouping groupings[] = {
	{ "symbol", "", "symbol_totals AS t\n" JOIN_FUNCTION,
	  "printf('%d:%d', t.dso_id, t.symbol_id)",
	  SQL_FUNCTION_LABEL " AS symbol, dsos.name AS dso", true },
	{ "dso", "", "dso_totals AS t\nLEFT JOIN dsos ON dsos.id = t.dso_id",
	  "printf('%d', t.dso_id)", "coalesce(dsos.name, '[unknown]') AS dso", true },
	{ "comm", BY_COMM_ID, BY_TASK, "comms.comm", "comms.comm" },
	{ "thread", BY_COMM_ID, BY_TASK, "printf('%d', threads.id)",
	  "threads.pid, threads.tid, threads.name AS comm" },
	{ "process", BY_COMM_ID,
	  BY_TASK "\nLEFT JOIN processes ON processes.id = threads.process_id",
	  "printf('%d', processes.id)", "processes.pid, processes.name AS comm" },
	{ "line",
	  ",\n"
	  "t AS (SELECT line_totals.*, dso_id, symbol_id, file, line\n"
	  "  FROM line_totals LEFT JOIN frames ON frames.id = frame_id)",
	  "t\n" JOIN_FUNCTION, "printf('%d', t.frame_id)",
	  "t.file, t.line, " SQL_FUNCTION_LABEL " AS symbol", true },
	{ "cpu", "", "cpu_totals AS t", "printf('%s', t.cpu)", "t.cpu" },
	{ "core", "", "cpu_totals AS t", "events.name", "events.name AS core" },
};

struct top_options {
	size_t by;
	bool by_total;
};

CLI_DEFINE_CHOICE_PARSER(parse_grouping, groupings)

static const struct cli_option options[] = {
	{ "by", 0, "WHAT", parse_grouping, offsetof(struct top_options, by),
	  "symbol, dso, comm, thread, process, line, cpu or core" },
	{ "total", 0, NULL, cli_parse_flag, offsetof(struct top_options, by_total),
	  "sort by total share, which includes callees" },
	{ 0 },
};

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	const struct top_options *own = analysis->own_options;
	const struct grouping *by = &groupings[own->by];
	buffer_printf(sql, "WITH " SQL_WHOLE "%s\nSELECT whole.event,\n", by->with);
	if (by->has_totals)
		buffer_add_text(
			sql,
			"  round(sum(t.self_period) / one_percent, 4) AS self_percent,\n"
			"  round(sum(t.total_period) / one_percent, 4) AS total_percent,\n"
			"  sum(t.self_samples) AS self_samples, sum(t.self_period) AS self_period,\n"
			"  sum(t.total_samples) AS total_samples, sum(t.total_period) AS total_period,\n");
	else
		buffer_add_text(
			sql, "  round(sum(t.period) / one_percent, 4) AS self_percent,\n"
			     "  sum(t.samples) AS self_samples, sum(t.period) AS self_period,\n");
	buffer_printf(sql,
		      "  %s AS key,\n"
		      "  %s\n"
		      "FROM %s\n"
		      "JOIN events ON events.id = t.event_id\n"
		      "JOIN whole ON whole.event = events.label\n"
		      "GROUP BY whole.id, key\n"
		      "ORDER BY whole.id, %s",
		      by->key, by->names, by->from,
		      !by->has_totals ? "self_period DESC, 6"
		      : own->by_total ? "total_period DESC, self_period DESC, 9"
				      : "self_period DESC, total_period DESC, 9");
	return NULL;
}

/** A row such as `[python3]` looks like one hot function, and is all the unnamed ones. */
static void remark_on_unnamed(struct output *output, const struct result *result)
{
	double percent = 0;
	size_t end = result_rows(result) ? by_event_section_end(result, 0) : 0;
	for (size_t row = 0; row < end; row++)
		if (*(result_text(result, row, "symbol") ?: "") == '[')
			percent += result_real(result, row, "self_percent");
	if (percent >= MUCH_UNNAMED_PERCENT)
		output_remark(
			output,
			"%.0f%% is in code without names, shown as [FILE]; 'xrep info' says why",
			percent);
}

static struct error *show(struct analysis *analysis, const struct result *result)
{
	const struct top_options *own = analysis->own_options;
	struct output *output = &analysis->output;
	bool by_total = own->by_total && groupings[own->by].has_totals;
	output->style.without_bar = by_total ? "self_percent" : NULL;
	TRY(by_event_show_groups(analysis, result, by_total ? "total_percent" : "self_percent"));
	if (output->style.width && !strcmp(groupings[own->by].name, "symbol"))
		remark_on_unnamed(output, result);
	return NULL;
}

const struct report top_report = {
	.name = "top",
	.summary = "the hottest functions, binaries, threads or lines",
	.examples = "  xrep top                    the hottest functions in trace.xtr\n"
		    "  xrep top --total perf.data  with the time in their callees\n"
		    "  xrep top --by thread        the busiest threads\n",
	.options = options,
	.options_size = sizeof(struct top_options),
	.write_sql = write_sql,
	.show = show,
	.details = "self_period total_samples total_period key",
	.if_empty = "there are no samples; 'xrep info' says what was recorded",
	.terminal_rows = 25,
};
