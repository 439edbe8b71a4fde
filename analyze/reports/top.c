/**
 * @file
 * xrep top: where the samples fell.
 */
#include "analyze/reports/top_query.h"
#include "analyze/show/by_event.h"
#include "base/text.h"

#define MUCH_PERCENT 10

struct top_options {
	struct group_keys by;
	bool by_total;
};

static const struct cli_option options[] = {
	{ "by", 0, "KEY,...", top_keys_parse, offsetof(struct top_options, by),
	  "symbol, dso, comm, thread, process, line, cpu, core, host, cgroup or label:KEY" },
	{ "total", 0, NULL, cli_parse_flag, offsetof(struct top_options, by_total),
	  "sort by total share, which includes callees" },
	{ 0 },
};

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	const struct top_options *own = analysis->own_options;
	top_query_write(sql, &own->by, own->by_total);
	analysis->wants_host = top_keys_have(&own->by, BY_HOST);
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
	if (percent >= MUCH_PERCENT)
		output_remark(
			output,
			"%.0f%% is in code without names, shown as [FILE]; 'xrep info' says why",
			percent);
}

/** Its functions' shares are of all samples, and so are smaller than in a profiler of its own. */
static void remark_on_rest(struct output *output, const struct result *result)
{
	double percent = 100;
	for (size_t row = 0, end = by_event_section_end(result, 0); row < end; row++)
		percent -= result_real(result, row, "own_percent");
	if (percent >= MUCH_PERCENT)
		output_remark(output, "%.0f%% of the samples have no frame of the language",
			      percent);
}

static bool is_of_language(const struct result *result, size_t row)
{
	return result_get(result, row, "own_samples").kind != VALUE_NULL;
}

/**
 * Copies a language's rows or the native ones, without the last columns, which are the `own` ones.
 * For a language those take the place of the `self` ones.
 */
static void take_part(const struct result *all, bool of_language, struct result *part)
{
	size_t count = result_column(all, "own_percent");
	AUTO_FREE size_t *sources = NEW_ARRAY(size_t, count);
	for (size_t i = 0; i < count; i++) {
		const char *name = all->columns.items[i];
		AUTO_FREE char *own = of_language && text_starts_with(name, "self_")
					      ? mem_printf("own_%s", name + strlen("self_"))
					      : NULL;
		sources[i] = result_column(all, own ?: name);
		result_add_column(part, own ?: name);
	}
	for (size_t row = 0; row < result_rows(all); row++)
		if (is_of_language(all, row) == of_language)
			for (size_t i = 0; i < count; i++)
				result_add(part, result_row(all, row)[sources[i]]);
}

/** `share` is the column that the rows are sorted by, unless that is the total. */
static struct error *show_rows(struct analysis *analysis, const struct result *rows,
			       const char *share)
{
	const struct top_options *own = analysis->own_options;
	bool by_total = own->by_total && top_query_has_totals(&own->by);
	analysis->output.style.without_bar = by_total ? share : NULL;
	return by_event_show_groups(analysis, rows, by_total ? "total_percent" : share);
}

static struct error *show_native(struct analysis *analysis, const struct result *rows)
{
	const struct top_options *own = analysis->own_options;
	TRY(show_rows(analysis, rows, "self_percent"));
	if (analysis->output.style.width && top_keys_have(&own->by, BY_SYMBOL))
		remark_on_unnamed(&analysis->output, rows);
	return NULL;
}

static struct error *show_part(struct analysis *analysis, const struct result *rows,
			       bool of_language)
{
	if (!result_rows(rows))
		return NULL;
	output_title(&analysis->output, "%s",
		     of_language ? "The language's code, with the native code beneath it"
				 : "Native code");
	if (!of_language)
		return show_native(analysis, rows);
	TRY(show_rows(analysis, rows, "own_percent"));
	if (analysis->output.style.width)
		remark_on_rest(&analysis->output, rows);
	return NULL;
}

static struct error *show(struct analysis *analysis, const struct result *result)
{
	const struct top_options *own = analysis->own_options;
	if (!top_query_has_own(&own->by))
		return show_native(analysis, result);
	AUTO_RESULT language = { 0 };
	AUTO_RESULT native = { 0 };
	take_part(result, true, &language);
	take_part(result, false, &native);
	if (!result_rows(&language))
		return show_native(analysis, &native);
	if (analysis->output.format != OUTPUT_TABLE)
		return show_rows(analysis, result, "self_percent");
	bool leads = is_of_language(result, 0);
	TRY(show_part(analysis, leads ? &language : &native, leads));
	return show_part(analysis, leads ? &native : &language, !leads);
}

const struct report top_report = {
	.name = "top",
	.summary = "the hottest functions, binaries, threads or lines",
	.examples = "  xrep top                    the hottest functions in trace.xtr\n"
		    "  xrep top --total perf.data  with the time in their callees\n"
		    "  xrep top --by thread        the busiest threads\n"
		    "  xrep top --by host,symbol   the hottest functions, host by host\n",
	.options = options,
	.options_size = sizeof(struct top_options),
	.write_sql = write_sql,
	.show = show,
	.details = "self_period own_period total_samples total_period key",
	.if_empty = "there are no samples; 'xrep info' says what was recorded",
	.terminal_rows = 25,
};
