#include "analyze/report.h"

#include <unistd.h>

#define DEFAULT_INPUT "trace.xtr"

struct error *analysis_open(struct analysis *analysis, struct database *database,
			    char *const *paths, size_t count, const char *sql)
{
	struct database_config config = { paths, count, &analysis->options.profile, sql,
					  &analysis->notes };
	return database_open(database, &config);
}

typedef VECTOR(struct result) result_list;

static void result_list_deinit(result_list *results)
{
	vector_for_each(result, results)
		result_deinit(result);
	vector_deinit(results);
}

static struct error *run_statements(sqlite3 *db, const char *sql, result_list *results)
{
	while (*sql) {
		AUTO_STATEMENT *statement = NULL;
		TRY(query_prepare_next(db, &sql, &statement));
		if (statement)
			TRY(query_fetch(statement, SIZE_MAX,
					vector_push(results, (struct result){ 0 })));
	}
	return NULL;
}

static struct error *explain_emptiness(struct analysis *analysis)
{
	const struct report *report = analysis->report;
	AUTO_RESULT evidence = { 0 };
	if (report->recording.query)
		TRY(query_run(analysis->database.db, report->recording.query, &evidence));
	if (report->recording.query && !result_rows(&evidence)) {
		notes_add(&analysis->notes, "%s; %s", report->if_empty, report->recording.advice);
		return NULL;
	}
	if (report->if_empty)
		notes_add(&analysis->notes, "%s", report->if_empty);
	if (!selection_takes_everything(&analysis->options.profile.selection))
		notes_add(&analysis->notes, "the filters may have left everything out");
	return NULL;
}

/** A report's column `host` is shown where it tells rows apart, or was asked for. */
static struct error *hide_only_host(struct analysis *analysis, struct result *result)
{
	AUTO_RESULT hosts = { 0 };
	TRY(query_run(analysis->database.db, "SELECT DISTINCT hostname FROM traces LIMIT 2",
		      &hosts));
	if (result_rows(&hosts) < 2 && !analysis->wants_host)
		result_remove_column(result, "host");
	return NULL;
}

static struct error *query_and_show(struct analysis *analysis, const char *sql)
{
	const struct report *report = analysis->report;
	AUTO_FREE char *all_sql = mem_printf("%s\n;%s;%s", sql, report->show_reads ?: "",
					     report->recording.query ?: "");
	TRY(analysis_open(analysis, &analysis->database, analysis->inputs.items,
			  analysis->inputs.count, all_sql));
	CLEANUP(result_list_deinit) result_list results = { 0 };
	TRY(error_prefix(run_statements(analysis->database.db, sql, &results), "%s",
			 analysis->inputs.items[0]));
	TRY(hide_only_host(analysis, &results.items[0]));
	bool empty = !result_rows(&results.items[0]);
	if (report->show)
		TRY(report->show(analysis, results.items));
	else if (!empty || analysis->output.format != OUTPUT_TABLE)
		vector_for_each(result, &results)
			output_result(&analysis->output, result, analysis->options.limit);
	return empty ? explain_emptiness(analysis) : NULL;
}

static void show_sql(struct analysis *analysis, struct buffer *sql)
{
	while (sql->size && strchr("; \t\r\n", sql->data[sql->size - 1]))
		sql->size--;
	buffer_printf(&analysis->output.stream.buffer, "%s;\n", buffer_text(sql));
	if (!profile_options_take_everything(&analysis->options.profile))
		notes_add(&analysis->notes, "filters are not part of the query: give them to xconv "
					    "when it makes the database");
}

struct error *analysis_run(struct analysis *analysis)
{
	const struct report *report = analysis->report;
	bool has_sql = report->sql || report->write_sql;
	AUTO_BUFFER sql = { 0 };
	if (report->sql)
		sql_template_fill(&sql, report->sql, NULL);
	if (report->write_sql)
		TRY(report->write_sql(analysis, &sql));
	if (analysis->options.show_sql) {
		if (!has_sql)
			return error_new(ERR_USAGE, "%s runs no query to show", report->name);
		show_sql(analysis, &sql);
		return NULL;
	}
	if (!analysis->inputs.count) {
		if (!report->inputs && access(DEFAULT_INPUT, F_OK))
			return error_hint(error_errno(DEFAULT_INPUT),
					  "name an input, or record one with 'xrec -- COMMAND'");
		vector_push(&analysis->inputs, DEFAULT_INPUT);
	}
	analysis->output.style.details = report->details;
	analysis->output.style.dispensable = report->dispensable;
	return report->run ? report->run(analysis, has_sql ? buffer_text(&sql) : NULL)
			   : query_and_show(analysis, buffer_text(&sql));
}

void analysis_deinit(struct analysis *analysis)
{
	database_deinit(&analysis->database);
	profile_options_deinit(&analysis->options.profile);
	vector_deinit(&analysis->inputs);
	notes_deinit(&analysis->notes);
}
