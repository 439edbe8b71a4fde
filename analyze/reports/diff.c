/**
 * @file
 * xrep diff: what changed between two sets of recordings, and whether that is more than noise.
 */
#include <math.h>
#include <sys/stat.h>

#include "analyze/reports/changes.h"
#include "analyze/reports/diff_page.h"
#include "analyze/reports/gate.h"
#include "analyze/show/cell.h"
#include "base/text.h"

EMBED(diff_sql, "analyze/reports/diff.sql");

struct diff_options {
	cli_words sides[SIDES];	  // until take_inputs()
	size_t run_counts[SIDES]; // from then on; zeros if the inputs are plain operands
	struct group_keys by;	  // none for functions
	bool with_callees;
	double fail_over; // negative if it is not given
	const char *page;
};

static struct error *parse_keys(const char *text, void *field)
{
	// Ids and lines differ from one recording to the next.
	uint64_t kinds = BIT(BY_SYMBOL) | BIT(BY_DSO) | BIT(BY_COMM) | FLEET_KEYS;
	struct group_keys *keys = field;
	TRY(group_keys_parse(text, (struct key_choice){ kinds }, keys));
	if (group_keys_kinds(keys) == BIT(BY_SYMBOL))
		keys->count = 0;
	return NULL;
}

static const struct cli_option options[] = {
	{ "before", 0, "INPUT...", cli_parse_texts, offsetof(struct diff_options, sides[BEFORE]),
	  "several runs of the earlier program" },
	{ "after", 0, "INPUT...", cli_parse_texts, offsetof(struct diff_options, sides[AFTER]),
	  "and of the later one" },
	{ "by", 0, "KEY,...", parse_keys, offsetof(struct diff_options, by),
	  "symbol (the default), dso, comm, host, cgroup or label:KEY" },
	{ "total", 0, NULL, cli_parse_flag, offsetof(struct diff_options, with_callees),
	  "compare functions with their callees included" },
	{ "fail-over", 0, "PERCENT", cli_parse_percent, offsetof(struct diff_options, fail_over),
	  "exit with 4 if the whole really grew over PERCENT" },
	{ "output", 'o', "FILE.html", cli_parse_text, offsetof(struct diff_options, page),
	  "write a differential flame graph instead" },
	{ 0 },
};

static void take_inputs(void *own_options, cli_words *inputs)
{
	struct diff_options *own = own_options;
	for (unsigned side = 0; side < SIDES; side++) {
		vector_for_each(path, &own->sides[side])
			vector_push(inputs, *path);
		own->run_counts[side] = own->sides[side].count;
		vector_deinit(&own->sides[side]);
	}
}

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	const struct diff_options *own = analysis->own_options;
	group_keys_fill(sql, diff_sql, &own->by,
			SQL_SETTINGS({ "rows", own->by.count ? "groups" : "functions" }));
	return NULL;
}

static void add_name_columns(struct result *rows, const struct comparison *comparison,
			     bool with_dso)
{
	if (comparison->groups.keys.count)
		compared_groups_add_columns(&comparison->groups, rows);
	else if (with_dso)
		RESULT_ADD_COLUMNS(rows, "symbol", "dso");
	else
		RESULT_ADD_COLUMNS(rows, "symbol");
}

static void add_names(struct result *rows, const struct comparison *comparison,
		      const struct change *change, bool with_dso)
{
	const struct merged_function *none = comparison->tree.functions.items;
	const struct merged_function *function = change->function ?: none;
	if (comparison->groups.keys.count)
		compared_groups_add_values(&comparison->groups, function - none, rows);
	else if (with_dso)
		RESULT_ADD(rows, value_text(function->name), value_text(function->dso));
	else
		RESULT_ADD(rows, value_text(function->name));
}

static struct value amount_of(const struct change *change, unsigned side)
{
	return value_int(change->sides[side].period);
}

static struct value difference_of(const struct change *change)
{
	return value_int(change->sides[AFTER].period - change->sides[BEFORE].period);
}

static struct value rounded(double amount)
{
	return value_int(llround(fmax(fmin(amount, 0x1p62), -0x1p62)));
}

static struct value share_of_before(double amount, const struct change *change)
{
	return value_percent(amount, change->sides[BEFORE].period);
}

static void show_whole(struct output *output, const struct comparison *comparison,
		       const struct compared_event *event, const struct change *whole)
{
	AUTO_BUFFER text = { 0 };
	enum cell_style style = unit_is_time(event->unit) ? CELL_DURATION : CELL_NUMBER;
	double difference = change_difference(whole);
	cell_add(&text, amount_of(whole, BEFORE), style);
	buffer_add_text(&text, " → ");
	cell_add(&text, amount_of(whole, AFTER), style);
	buffer_add_text(&text, whole->sides[BEFORE].period ? ", " : "");
	cell_add(&text, share_of_before(difference, whole), CELL_CHANGE);
	bool is_exact = !whole->noise.margin;
	output_title(output, "%s%s: %s%s", event->name, event->drops_kernel ? " in user space" : "",
		     buffer_text(&text),
		     whole->noise.is_exceeded || is_exact ? "" : " (within noise)");
	double one_percent = whole->sides[BEFORE].period / 100.0;
	if (comparison_has_repeats(comparison) && one_percent)
		output_title(
			output,
			"%zu and %zu runs: interval %+.2f%% to %+.2f%%, smallest detectable change %.2f%%",
			comparison->run_counts[BEFORE], comparison->run_counts[AFTER],
			(difference - whole->noise.margin) / one_percent,
			(difference + whole->noise.margin) / one_percent,
			whole->noise.detectable / one_percent);
}

static const char *verdict_of(const struct change *change)
{
	double growth = change_difference(change);
	return !growth			    ? "same"
	       : !change->noise.is_exceeded ? "noise"
	       : growth > 0		    ? "more"
					    : "less";
}

static void show_table(struct analysis *analysis, const struct comparison *comparison,
		       const struct compared_event *event, const change_list *changes)
{
	const struct change *whole = changes->items;
	show_whole(&analysis->output, comparison, event, whole);
	if (changes->count == 1) {
		output_end_paragraph(&analysis->output);
		return;
	}
	bool is_time = unit_is_time(event->unit), has_repeats = comparison_has_repeats(comparison);
	AUTO_RESULT table = { 0 };
	RESULT_ADD_COLUMNS(&table, is_time ? "before_ns" : "before", is_time ? "after_ns" : "after",
			   is_time ? "difference_ns" : "difference");
	if (has_repeats)
		RESULT_ADD_COLUMNS(&table, is_time ? "margin_ns" : "margin",
				   is_time ? "detectable_ns" : "detectable");
	RESULT_ADD_COLUMNS(&table, "change", "overall_change", "verdict");
	add_name_columns(&table, comparison, false);
	for (const struct change *change = whole + 1; change < whole + changes->count; change++) {
		double growth = change_difference(change);
		RESULT_ADD(&table, amount_of(change, BEFORE), amount_of(change, AFTER),
			   difference_of(change));
		if (has_repeats)
			RESULT_ADD(&table, rounded(change->noise.margin),
				   rounded(change->noise.detectable));
		RESULT_ADD(&table, share_of_before(growth, change), share_of_before(growth, whole),
			   value_text(verdict_of(change)));
		add_names(&table, comparison, change, false);
	}
	if (has_repeats)
		analysis->output.style.dispensable = "detectable detectable_ns overall_change";
	output_result(&analysis->output, &table, analysis->options.limit);
}

static void add_rows(struct result *rows, const struct comparison *comparison,
		     const struct compared_event *event, const change_list *changes,
		     bool with_whole, size_t limit)
{
	const struct change *whole = changes->items;
	for (size_t i = !with_whole; i < changes->count && (!limit || i <= limit); i++) {
		const struct change *change = &changes->items[i];
		struct weight before = change->sides[BEFORE], after = change->sides[AFTER];
		double growth = change_difference(change);
		RESULT_ADD(rows, value_text(event->name), value_int(before.samples),
			   value_int(after.samples), value_int(before.period),
			   value_int(after.period),
			   value_percent(before.period, whole->sides[BEFORE].period),
			   value_percent(after.period, whole->sides[AFTER].period),
			   difference_of(change), share_of_before(growth, change),
			   share_of_before(growth, whole), value_real(change->noise.p_value),
			   value_int(!change->noise.is_exceeded));
		add_names(rows, comparison, change, true);
		RESULT_ADD(rows, rounded(growth - change->noise.margin),
			   rounded(growth + change->noise.margin),
			   rounded(change->noise.detectable));
	}
}

static void show(struct analysis *analysis, const struct comparison *comparison)
{
	const struct diff_options *own = analysis->own_options;
	bool as_table = analysis->output.format == OUTPUT_TABLE;
	if (as_table && own->page)
		return;
	AUTO_RESULT rows = { 0 };
	RESULT_ADD_COLUMNS(&rows, "event", "before_samples", "after_samples", "before_period",
			   "after_period", "before_percent", "after_percent", "difference",
			   "change", "overall_change", "p_value", "noise");
	add_name_columns(&rows, comparison, true);
	RESULT_ADD_COLUMNS(&rows, "difference_low", "difference_high", "detectable");
	vector_for_each(event, &comparison->events) {
		AUTO_FREE change_list changes = { 0 };
		changes_of_functions(&changes, comparison, event, own->with_callees);
		if (as_table)
			show_table(analysis, comparison, event, &changes);
		else
			add_rows(&rows, comparison, event, &changes, own->run_counts[BEFORE],
				 analysis->options.limit);
	}
	if (!as_table)
		output_result(&analysis->output, &rows, 0);
}

/** A file that counted as two runs would hide how they vary, and narrow every interval. */
static struct error *check_distinct(char *const *paths, size_t count)
{
	AUTO_HASH_MAP seen = { 0 };
	for (size_t i = 0; i < count; i++) {
		struct stat status;
		if (!stat(paths[i], &status) &&
		    (*hash_map_slot(&seen, status.st_ino, status.st_dev))++)
			return error_new(ERR_USAGE, "%s is given twice on one side, but is one run",
					 paths[i]);
	}
	return NULL;
}

static struct error *check_usage(const struct diff_options *own, const cli_words *inputs)
{
	size_t before = own->run_counts[BEFORE], after = own->run_counts[AFTER];
	if (!before && !after && inputs->count != SIDES)
		return error_hint(error_new(ERR_USAGE, "diff needs two inputs, BEFORE and AFTER"),
				  "for several runs a side, give --before A... --after B...");
	if (!before != !after)
		return error_new(ERR_USAGE, "--before and --after go together");
	if (before && inputs->count > before + after)
		return error_new(ERR_USAGE, "%s follows neither --before nor --after",
				 inputs->items[before + after]);
	if (own->by.count && (own->page || own->with_callees))
		return error_new(ERR_USAGE,
				 "%s is for functions alone, and takes no other key of --by",
				 own->page ? "-o" : "--total");
	if (own->page && !text_ends_with(own->page, ".html"))
		return error_new(ERR_USAGE, "-o writes a web page, so its name must end in .html");
	return check_distinct(inputs->items, before)
		       ?: check_distinct(inputs->items + before, after);
}

static struct error *run(struct analysis *analysis, const char *sql)
{
	const struct diff_options *own = analysis->own_options;
	TRY(check_usage(own, &analysis->inputs));
	CLEANUP(comparison_deinit) struct comparison comparison;
	TRY(comparison_init(&comparison, analysis, own->run_counts[BEFORE], &own->by, sql));
	if (!comparison_has_repeats(&comparison))
		notes_add(&analysis->notes,
			  "with one run a side, the variation between runs is unknown; "
			  "give several with --before and --after");
	if (own->fail_over >= 0)
		TRY(gate_check(&comparison, own->fail_over, analysis));
	if (own->page)
		TRY(diff_page_write(&comparison, analysis, own->page));
	show(analysis, &comparison);
	return NULL;
}

const struct report diff_report = {
	.name = "diff",
	.summary = "what changed between recordings",
	.inputs = "BEFORE AFTER",
	.examples = "  xrep diff old.xtr new.xtr\n"
		    "  xrep diff old.xtr new.xtr -o diff.html  a flame graph of the changes\n"
		    "  xrep diff --before old*.xtr --after new*.xtr --fail-over 5\n",
	.options = options,
	.options_size = sizeof(struct diff_options),
	.defaults = &(const struct diff_options){ .fail_over = -1 },
	.take_inputs = take_inputs,
	.write_sql = write_sql,
	.dispensable = "difference difference_ns",
	.terminal_rows = 25,
	.run = run,
};
