/**
 * @file
 * xrep threads: the process tree, with each thread's names, lifetime and CPU time.
 */
#include "analyze/report.h"
#include "analyze/show/outline.h"

EMBED(threads_sql, "analyze/reports/threads.sql");

static struct error *show(struct analysis *analysis, const struct result *result)
{
	if (analysis->output.format != OUTPUT_TABLE) {
		output_result(&analysis->output, result, analysis->options.limit);
		return NULL;
	}
	AUTO_RESULT table = { 0 };
	vector_for_each(column, &result->columns)
		result_add_column(&table, *column);
	vector_for_each(value, &result->values)
		result_add(&table, *value);
	outline_draw(&table, "names", false);
	if (!result_rows(&table))
		return NULL;
	output_result(&analysis->output, &table, analysis->options.limit);
	AUTO_RESULT events = { 0 };
	TRY(query_run(analysis->database.db, "SELECT DISTINCT label FROM events WHERE samples",
		      &events));
	if (result_rows(&events) > 1)
		notes_add(&analysis->notes, "the samples are those of %s; --event picks another",
			  result_text(result, 0, "event") ?: "");
	return NULL;
}

const struct report threads_report = {
	.name = "threads",
	.summary = "the process tree, with names, lifetimes and CPU time",
	.sql = threads_sql,
	.show = show,
	.details = "depth exited event",
	.if_empty = "no thread was recorded",
};
