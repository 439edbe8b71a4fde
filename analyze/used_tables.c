#include "analyze/used_tables.h"

#include <ctype.h>

#include "base/text.h"

static bool is_name_part(char byte)
{
	return isalnum((uint8_t)byte) || byte == '_';
}

static bool mentions(const char *sql, const char *name)
{
	for (const char *at = sql; *name && (at = strcasestr(at, name)); at++)
		if ((at == sql || !is_name_part(at[-1])) && !is_name_part(at[strlen(name)]))
			return true;
	return false;
}

/**
 * Goes by the statement's program. An authorizer would miss a table that is only joined with USING,
 * and would list those of a view that the plan leaves out.
 */
static struct error *add_opened(struct used_tables *used, sqlite3 *db, const struct result *objects,
				const char *sql)
{
	AUTO_FREE char *explain = mem_printf("EXPLAIN %s", sql);
	AUTO_RESULT program = { 0 };
	TRY(query_run(db, explain, &program));
	for (size_t step = 0; step < result_rows(&program); step++) {
		if (strcmp(result_text(&program, step, "opcode"), "OpenRead") != 0)
			continue;
		for (size_t i = 0; i < result_rows(objects); i++) {
			enum table_id id = table_id_named(result_text(objects, i, "tbl_name"));
			if (id < TABLE_COUNT &&
			    result_int(objects, i, "rootpage") == result_int(&program, step, "p2"))
				used->in_schema[id] = true;
		}
	}
	return NULL;
}

static struct error *add_mentioned(struct used_tables *used, sqlite3 *db,
				   const struct result *objects, const char *sql)
{
	for (size_t i = 0; i < result_rows(objects); i++) {
		const char *name = result_text(objects, i, "tbl_name");
		AUTO_FREE char *all_of_it = mem_printf("SELECT * FROM \"%s\"", name);
		if (mentions(sql, name))
			TRY(add_opened(used, db, objects, all_of_it));
	}
	return NULL;
}

struct error *used_tables_add(struct used_tables *used, sqlite3 *db, const char *sql)
{
	buffer_printf(&used->sql, "%s\n", sql);
	AUTO_RESULT objects = { 0 };
	TRY(query_run(db, "SELECT tbl_name, rootpage FROM sqlite_schema", &objects));
	for (const char *rest = sql; *rest;) {
		AUTO_STATEMENT *statement = NULL;
		struct error *err = query_prepare_next(db, &rest, &statement);
		if (err && !text_starts_with(sqlite3_errmsg(db), "no such table"))
			return err;
		// A tracepoint's table comes with its trace, and a statement that writes may make a
		// table for later ones. Neither can be planned yet.
		if (err || (statement && !sqlite3_stmt_readonly(statement))) {
			error_destroy(err);
			return add_mentioned(used, db, &objects, sql);
		}
		if (statement && !sqlite3_stmt_isexplain(statement)) {
			const char *text = sqlite3_sql(statement);
			if ((err = add_opened(used, db, &objects, text))) {
				error_destroy(err); // it starts with an empty statement
				TRY(add_mentioned(used, db, &objects, text));
			}
		}
	}
	return NULL;
}

bool used_tables_has(struct used_tables *used, const char *name)
{
	enum table_id id = table_id_named(name);
	return id < TABLE_COUNT ? used->in_schema[id] : mentions(buffer_text(&used->sql), name);
}

void used_tables_deinit(struct used_tables *used)
{
	buffer_deinit(&used->sql);
}
