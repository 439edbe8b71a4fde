/**
 * @file
 * xrep tree: the call tree, from the top down or from the hot functions out.
 */
#include "analyze/reports/merged_tree.h"
#include "analyze/show/by_event.h"
#include "analyze/show/outline.h"

EMBED(tree_sql, "analyze/reports/tree.sql");

struct tree_options {
	bool reverse;
	double least_percent;
	uint32_t levels;
};

static const struct cli_option options[] = {
	{ "reverse", 'r', NULL, cli_parse_flag, offsetof(struct tree_options, reverse),
	  "start at the hot functions, and go to their callers" },
	{ "min", 0, "PERCENT", cli_parse_percent, offsetof(struct tree_options, least_percent),
	  "leave out paths below this share (default 1)" },
	{ "depth", 0, "LEVELS", cli_parse_u32, offsetof(struct tree_options, levels),
	  "leave out what is deeper" },
	{ 0 },
};

static void list_nodes(const struct merged_tree *tree, const struct tree_options *own,
		       const struct result *wholes, struct result *rows)
{
	RESULT_ADD_COLUMNS(rows, "event", "depth", "total_percent", "self_percent", "total_samples",
			   "total_period", "self_samples", "self_period", "symbol", "dso");
	AUTO_FREE merged_visits visits = { 0 };
	merged_tree_walk(tree, &visits);
	const char *event = NULL;
	uint64_t whole = 0;
	size_t events = 0;
	vector_for_each(visit, &visits) {
		const struct merged_node *node = &tree->nodes.items[visit->node_id];
		const struct merged_function *function = &tree->functions.items[node->function_id];
		struct weight self = node->self, total = node->total;
		if (!visit->depth) {
			event = function->name;
			whole = events < result_rows(wholes)
					? result_int(wholes, events++, "period")
					: 0;
		} else if (merged_reaches(total.period, own->least_percent, whole) &&
			   (!own->levels || visit->depth <= own->levels)) {
			RESULT_ADD(rows, value_text(event), value_int(visit->depth - 1),
				   value_percent(total.period, whole),
				   value_percent(self.period, whole), value_int(total.samples),
				   value_int(total.period), value_int(self.samples),
				   value_int(self.period), value_text(function->name),
				   value_text(function->dso));
		}
	}
}

static struct error *run(struct analysis *analysis, const char *sql)
{
	const struct tree_options *own = analysis->own_options;
	TRY(analysis_open(analysis, &analysis->database, analysis->inputs.items,
			  analysis->inputs.count, sql));
	sqlite3 *db = analysis->database.db;
	CLEANUP(merged_tree_deinit) struct merged_tree tree;
	merged_tree_init(&tree, false);
	AUTO_RESULT wholes = { 0 };
	TRY(by_event_list(db, &wholes));
	for (size_t i = 0; i < result_rows(&wholes); i++)
		merged_tree_event(&tree, result_text(&wholes, i, "name") ?: "");
	// A path that is small from the top may be part of a large one from the bottom.
	TRY(merged_tree_load(&tree, db, sql, own->reverse ? 0 : own->least_percent));
	if (own->reverse)
		merged_tree_reverse(&tree, own->least_percent);

	AUTO_RESULT rows = { 0 };
	list_nodes(&tree, own, &wholes, &rows);
	if (!result_rows(&rows))
		notes_add(&analysis->notes, "no path has %g%% of the samples", own->least_percent);
	if (own->reverse)
		analysis->output.style.details =
			"depth self_percent total_samples total_period self_samples self_period";
	if (analysis->output.format == OUTPUT_TABLE)
		outline_draw(&rows, "symbol", true);
	return by_event_show(analysis, &rows);
}

const struct report tree_report = {
	.name = "tree",
	.summary = "the call tree",
	.examples = "  xrep tree                      from main down\n"
		    "  xrep tree --reverse --depth 4  the hot functions, and who calls them\n",
	.options = options,
	.options_size = sizeof(struct tree_options),
	.defaults = &(const struct tree_options){ .least_percent = 1 },
	.sql = tree_sql,
	.details = "depth total_samples total_period self_samples self_period",
	.run = run,
};
