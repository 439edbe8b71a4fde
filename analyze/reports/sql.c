/**
 * @file
 * xrep sql: the user's own statements.
 */
#include <fcntl.h>

#include "analyze/report.h"
#include "base/file.h"
#include "base/nearest.h"
#include "base/text.h"
#include "format/input_list.h"

enum {
	BATCH_ROWS = 20000
};

static struct error *read_query(const struct analysis *analysis, const char *path,
				struct buffer *sql)
{
	bool is_stdin = !strcmp(path, "-");
	vector_for_each(input, &analysis->inputs)
		if (is_stdin && !strcmp(*input, "-"))
			return error_new(ERR_USAGE,
					 "standard input cannot hold both the query and an input");
	const char *name = is_stdin ? "standard input" : path;
	AUTO_CLOSE int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || !file_read_all(fd, sql))
		return error_errno("%s: cannot read", name);
	// SQLite would stop at the NUL. It takes a byte order mark and CRLF as white space.
	if (strlen(buffer_text(sql)) != sql->size)
		return error_hint(error_new(ERR_UNSUPPORTED, "%s: not SQL in UTF-8", name),
				  "save a UTF-16 file as UTF-8");
	return NULL;
}

static bool is_input(const char *path)
{
	struct stat status;
	if (stat(path, &status) || S_ISFIFO(status.st_mode))
		return false;
	CLEANUP(input_deinit) struct input input = { 0 };
	CLEANUP(input_list_deinit) struct input_list list = { 0 };
	CLEANUP(error_destroy_at)
	struct error *err = input_list_init(&list, (char *const *)&path, 1)
				    ?: input_open_listed(&input, list.all.items);
	return !err;
}

/** No query is also the name of a file, so the operand may be either. */
static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	const char *operand = analysis->operand;
	if (operand && is_input(operand)) {
		cli_words *inputs = &analysis->inputs;
		vector_push(inputs, NULL);
		memmove(inputs->items + 1, inputs->items, (inputs->count - 1) * sizeof(char *));
		inputs->items[0] = (char *)TAKE(operand);
	}
	if (!operand && isatty(STDIN_FILENO))
		return error_hint(error_new(ERR_USAGE, "sql needs a query"),
				  "try xrep sql 'SELECT * FROM functions_view LIMIT 10'");
	if (!operand || !strcmp(operand, "-"))
		return read_query(analysis, "-", sql);
	if (!access(operand, F_OK) || (text_ends_with(operand, ".sql") && !strchr(operand, ' ')))
		return read_query(analysis, operand, sql);
	buffer_add_text(sql, operand);
	return NULL;
}

/** Makes a trace as read-only as a database. Temporary tables are the user's to fill. */
static int refuse_changes(UNUSED void *context, int action, UNUSED const char *table,
			  UNUSED const char *column, const char *schema, UNUSED const char *view)
{
	bool changes = action == SQLITE_INSERT || action == SQLITE_DELETE;
	// SQLite asks to update its catalogue when it sets up a table-valued function.
	changes |= action == SQLITE_UPDATE && !text_starts_with(table, "sqlite_");
	return changes && !strcmp(schema, "main") ? SQLITE_DENY : SQLITE_OK;
}

static struct error *explain(sqlite3 *db, struct error *err)
{
	static const char no_table[] = "no such table: ", no_column[] = "no such column: ";
	if (sqlite3_errcode(db) == SQLITE_AUTH)
		return error_hint(err, "inputs are read-only, but CREATE TEMP TABLE works");
	if (strstr(err->message, "access to view"))
		return error_hint(err,
				  "xrep runs no view that a file defines; the sqlite3 shell does");
	const char *table = strstr(err->message, no_table),
		   *column = strstr(err->message, no_column);
	if (!table && !column)
		return err;
	const char *name = table ? table + strlen(no_table) : column + strlen(no_column);
	struct nearest nearest = { .wanted = strchr(name, '.') ? strrchr(name, '.') + 1 : name };
	AUTO_RESULT names = { 0 };
	error_destroy(
		query_run(db, "SELECT name FROM sqlite_schema WHERE type != 'index'", &names));
	for (size_t i = 0; table && i < result_rows(&names); i++)
		nearest_offer(&nearest, result_text(&names, i, "name") ?: "");
	for (size_t t = 0; column && t < TABLE_COUNT; t++)
		for (size_t i = 0; i < schema_tables[t].column_count; i++)
			if (strcmp(schema_tables[t].columns[i].name, nearest.wanted) != 0)
				nearest_offer(&nearest, schema_tables[t].columns[i].name);
	error_hint(
		err,
		"xrep sql 'PRAGMA table_list' lists the tables, and 'PRAGMA table_info(NAME)' their columns");
	return nearest_hint(&nearest, err);
}

static struct error *show_rows(struct analysis *analysis, sqlite3_stmt *statement)
{
	size_t left = analysis->options.limit ?: SIZE_MAX;
	AUTO_RESULT batch = { 0 };
	do {
		TRY(query_fetch(statement, MIN(left, BATCH_ROWS), &batch));
		left -= result_rows(&batch);
		batch.continues &= left > 0;
		if (batch.columns.count)
			output_result(&analysis->output, &batch, 0);
	} while (batch.continues && !stream_failed(&analysis->output.stream));
	return NULL;
}

/** Text copied from a web page has them. SQLite takes one for a letter, and may find no fault. */
static struct error *refuse_no_break_spaces(const char *sql)
{
	unsigned line = 1;
	for (const char *at = sql; *at; line += *at++ == '\n') {
		if (!text_starts_with(at, "\xc2\xa0"))
			continue;
		AUTO_FREE char *so_far = mem_printf("%.*s;", (int)(at - sql), sql);
		if (sqlite3_complete(so_far)) // so it is in no string or comment
			return error_new(ERR_USAGE, "line %u of the query has a no-break space",
					 line);
	}
	return NULL;
}

static struct error *run_statements(struct analysis *analysis, const char *sql)
{
	TRY(refuse_no_break_spaces(sql));
	TRY(analysis_open(analysis, &analysis->database, analysis->inputs.items,
			  analysis->inputs.count, sql));
	sqlite3_set_authorizer(analysis->database.db, refuse_changes, NULL);
	analysis->output.style.exact = true;
	for (bool any = false;; any = true) {
		AUTO_STATEMENT *statement = NULL;
		TRY(query_prepare_next(analysis->database.db, &sql, &statement));
		if (!statement)
			return any ? NULL : error_new(ERR_USAGE, "the query is empty");
		TRY(show_rows(analysis, statement));
	}
}

static struct error *run(struct analysis *analysis, const char *sql)
{
	struct error *err = run_statements(analysis, sql);
	return err && analysis->database.db ? explain(analysis->database.db, err) : err;
}

const struct report sql_report = {
	.name = "sql",
	.summary = "run your own SQL",
	.operand = "QUERY",
	.examples = "  xrep sql 'SELECT event, comm, sum(period) FROM samples_view GROUP BY 1, 2'\n"
		    "  xrep sql hot.sql perf.data      the query is in a file\n"
		    "  xrep sql trace.db <hot.sql      or on standard input\n",
	.write_sql = write_sql,
	.run = run,
};
