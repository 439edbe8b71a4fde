/**
 * @file
 * xrep diff: what changed between two recordings, and whether that is more than noise.
 */
#include "analyze/reports/diff_page.h"
#include "analyze/show/by_event.h"
#include "analyze/show/cell.h"
#include "base/text.h"

EMBED(diff_sql, "analyze/reports/diff.sql");

struct diff_options {
	bool with_callees;
	double fail_over; // negative if it is not given
	const char *page;
};

static const struct cli_option options[] = {
	{ "total", 0, NULL, cli_parse_flag, offsetof(struct diff_options, with_callees),
	  "compare functions with their callees included" },
	{ "fail-over", 0, "PERCENT", cli_parse_number, offsetof(struct diff_options, fail_over),
	  "fail on real growth of over PERCENT of all BEFORE" },
	{ "output", 'o', "FILE.html", cli_parse_text, offsetof(struct diff_options, page),
	  "write a differential flame graph instead" },
	{ 0 },
};

static bool is_time(const struct compared_event *event)
{
	return !strcmp(event->unit, "nanoseconds");
}

static struct value difference_of(const struct change *change)
{
	return value_int(change->sides[1].period - change->sides[0].period);
}

static struct value relative_change(const struct change *change)
{
	return value_percent(change_difference(change), change->sides[0].period);
}

/** What a change did to the whole: those of all functions add up to the whole's own. */
static struct value effect_of(const struct compared_event *event, const struct change *change)
{
	return value_percent(change_difference(change), event->whole[0].period);
}

static void show_whole(struct output *output, const struct compared_event *event,
		       const struct change *whole)
{
	AUTO_BUFFER text = { 0 };
	enum cell_style style = is_time(event) ? CELL_DURATION : CELL_NUMBER;
	cell_add(&text, value_int(whole->sides[0].period), style);
	buffer_add_text(&text, " → ");
	cell_add(&text, value_int(whole->sides[1].period), style);
	buffer_add_text(&text, whole->sides[0].period ? ", " : "");
	cell_add(&text, relative_change(whole), CELL_CHANGE);
	output_title(output, "%s: %s%s", event->name, buffer_text(&text),
		     whole->beyond_noise || event->is_exact ? "" : " (within noise)");
}

static void show_table(struct analysis *analysis, const struct compared_event *event,
		       const change_list *changes)
{
	show_whole(&analysis->output, event, changes->items);
	AUTO_RESULT table = { 0 };
	RESULT_ADD_COLUMNS(&table, is_time(event) ? "before_ns" : "before",
			   is_time(event) ? "after_ns" : "after",
			   is_time(event) ? "difference_ns" : "difference", "change",
			   "overall_change", "verdict", "symbol");
	for (size_t i = 1; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		double growth = change_difference(change);
		const char *verdict = !growth		      ? "same"
				      : !change->beyond_noise ? "noise"
				      : growth > 0	      ? "more"
							      : "less";
		RESULT_ADD(&table, value_int(change->sides[0].period),
			   value_int(change->sides[1].period), difference_of(change),
			   relative_change(change), effect_of(event, change), value_text(verdict),
			   value_text(change->function->name));
	}
	output_result(&analysis->output, &table, analysis->options.limit);
}

static void add_rows(struct result *rows, const struct compared_event *event,
		     const change_list *changes, size_t limit)
{
	for (size_t i = 1; i < changes->count && (!limit || i <= limit); i++) {
		const struct change *change = &changes->items[i];
		struct weight before = change->sides[0], after = change->sides[1];
		RESULT_ADD(rows, value_text(event->name), value_int(before.samples),
			   value_int(after.samples), value_int(before.period),
			   value_int(after.period),
			   value_percent(before.period, event->whole[0].period),
			   value_percent(after.period, event->whole[1].period),
			   difference_of(change), relative_change(change), effect_of(event, change),
			   value_real(change->p_value), value_int(!change->beyond_noise),
			   value_text(change->function->name), value_text(change->function->dso));
	}
}

static struct error *check_growth(const struct compared_event *event, const change_list *changes,
				  double percent)
{
	const struct change *worst = NULL;
	vector_for_each(change, changes)
		if (change->beyond_noise &&
		    (!worst || change_difference(change) > change_difference(worst)))
			worst = change;
	if (!worst || 100 * change_difference(worst) <= percent * event->whole[0].period)
		return NULL;
	return error_new(ERR_UNSUPPORTED, "%s grew by %.2f%% of the earlier %s, which is over %g%%",
			 worst->function ? worst->function->name : "the whole",
			 100 * change_difference(worst) / event->whole[0].period, event->name,
			 percent);
}

static struct error *run(struct analysis *analysis, const char *sql)
{
	const struct diff_options *own = analysis->own_options;
	if (analysis->inputs.count != MAX_SIDES)
		return error_new(ERR_USAGE, "diff needs two inputs, BEFORE and AFTER");
	if (own->page && !text_ends_with(own->page, ".html"))
		return error_new(ERR_USAGE, "-o writes a web page, so its name must end in .html");
	CLEANUP(comparison_deinit) struct comparison comparison;
	TRY(comparison_init(&comparison, analysis, sql));
	if (own->page)
		TRY(diff_page_write(&comparison, analysis, own->page));

	bool as_table = analysis->output.format == OUTPUT_TABLE;
	AUTO_RESULT rows = { 0 };
	RESULT_ADD_COLUMNS(&rows, "event", "before_samples", "after_samples", "before_period",
			   "after_period", "before_percent", "after_percent", "difference",
			   "change", "overall_change", "p_value", "noise", "symbol", "dso");
	struct error *regression = NULL;
	vector_for_each(event, &comparison.events) {
		AUTO_FREE change_list changes = { 0 };
		comparison_changes(&comparison, event, own->with_callees, &changes);
		if (!as_table)
			add_rows(&rows, event, &changes, analysis->options.limit);
		else if (!own->page)
			show_table(analysis, event, &changes);
		if (own->fail_over >= 0 && !regression)
			regression = check_growth(event, &changes, own->fail_over);
	}
	if (!as_table)
		output_result(&analysis->output, &rows, 0);
	return regression;
}

const struct report diff_report = {
	.name = "diff",
	.summary = "what changed between two recordings",
	.inputs = "BEFORE AFTER",
	.examples = "  xrep diff old.xtr new.xtr\n"
		    "  xrep diff old.xtr new.xtr --fail-over 5  a regression gate\n"
		    "  xrep diff old.xtr new.xtr -o diff.html   a flame graph of the changes\n",
	.options = options,
	.options_size = sizeof(struct diff_options),
	.defaults = &(const struct diff_options){ .fail_over = -1 },
	.sql = diff_sql,
	.dispensable = "difference difference_ns",
	.terminal_rows = 25,
	.run = run,
};
