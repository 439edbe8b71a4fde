#include "profile/tables/merge.h"

#include "profile/tables/merge_code.h"
#include "profile/tables/sqlite_connection.h"
#include "profile/tables/tracepoint_tables.h"

static const char indexes[] =
	"CREATE INDEX IF NOT EXISTS dsos_by_path ON dsos (path, build_id);"
	"CREATE INDEX IF NOT EXISTS symbols_by_name_and_dso ON symbols (name, dso_id);"
	"CREATE INDEX IF NOT EXISTS frames_by_symbol ON frames (symbol_id);";

static void database_copy_deinit(struct database_copy *copy)
{
	for (enum table_id id = 0; id < TABLE_COUNT; id++)
		vector_deinit(&copy->ids[id].matched);
}

static struct error *find_shifts(struct database_copy *copy)
{
	for (enum table_id id = 0; id < TABLE_COUNT; id++) {
		AUTO_BUFFER sql = { 0 };
		AUTO_RESULT last = { 0 };
		query_printf(&sql, "SELECT max(id) AS id FROM %s", schema_tables[id].name);
		TRY(query_run(copy->to, buffer_text(&sql), &last));
		copy->ids[id].shift = result_int(&last, 0, "id");
		if (copy->ids[id].shift > INT64_MAX / 2)
			return error_new(ERR_CORRUPT, "'%s' has an id that xconv would not give",
					 schema_tables[id].name);
	}
	return NULL;
}

/** The part of a table's definition that follows its name, in the result; NULL if there is none. */
static struct error *find_columns(sqlite3 *db, const char *name, struct result *found,
				  const char **columns)
{
	AUTO_BUFFER sql = { 0 };
	query_printf(&sql,
		     "SELECT substr(sql, instr(sql, '(')) AS columns FROM sqlite_schema"
		     " WHERE name = %Q COLLATE NOCASE",
		     name);
	TRY(query_run(db, buffer_text(&sql), found));
	*columns = result_rows(found) ? result_text(found, 0, "columns") ?: "" : NULL;
	return NULL;
}

/** Another kernel may give a tracepoint other fields. Its table then gets a number. */
static struct error *copy_tracepoint(const struct database_copy *copy, const struct table *table)
{
	AUTO_RESULT own = { 0 };
	AUTO_RESULT other = { 0 };
	const char *wanted, *found;
	TRY(find_columns(copy->from, table->name, &own, &wanted));
	for (unsigned number = 1;; number++) {
		AUTO_FREE char *name = number > 1 ? mem_printf("%s_%u", table->name, number)
						  : mem_strdup(table->name);
		TRY(find_columns(copy->to, name, &other, &found));
		if (!found) {
			AUTO_FREE char *create = mem_printf("CREATE TABLE %s %s", name, wanted);
			TRY(sqlite_run(copy->to, create));
		}
		if (!found || !strcmp(found, wanted))
			return table_copy_all(copy, table, name);
	}
}

struct error *database_merge(sqlite3 *to, sqlite3 *from)
{
	CLEANUP(database_copy_deinit) struct database_copy copy = { from, to };
	AUTO_FREE row_ids namesakes = { 0 };
	TRY(sqlite_run(to, indexes) ?: find_shifts(&copy) ?: merge_code(&copy, &namesakes));
	for (enum table_id id = 0; id < TABLE_COUNT; id++)
		if (id != TABLE_DSOS && id != TABLE_SYMBOLS)
			TRY(table_copy_all(&copy, &schema_tables[id], schema_tables[id].name));

	CLEANUP(stored_tracepoints_deinit) struct stored_tracepoints tracepoints = { 0 };
	TRY(stored_tracepoints_open(&tracepoints, from, NULL));
	vector_for_each(tracepoint, &tracepoints.all)
		TRY(copy_tracepoint(&copy, &tracepoint->table));
	return merge_labels(to, &namesakes);
}
