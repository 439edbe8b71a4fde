/**
 * @file
 * xrep top: where the samples fell.
 */
#include "analyze/show/by_event.h"

EMBED(top_sql, "analyze/reports/top.sql");

#define MUCH_UNNAMED_PERCENT 10

/** The ways to add samples up. */
static const struct grouping {
	const char *name;
	bool has_totals; // which include callees
} groupings[] = {
	{ "symbol", true }, { "dso", true },  { "comm" }, { "thread" },
	{ "process" },	    { "line", true }, { "cpu" },  { "core" },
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
	sql_template_fill(sql, top_sql,
			  SQL_SETTINGS({ "by", by->name },
				       { "callees", by->has_totals ? "known" : "unknown" },
				       { "sort", own->by_total ? "total" : "self" }));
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
