#include "profile/tables/merge_code.h"

#include "profile/model/namesakes.h"
#include "profile/tables/model_tables.h"
#include "profile/tables/sqlite_connection.h"

/* In the statements that table_copy_bind() fills, ?1 is the id and ?2 the first column. */
static_assert(COLUMN_DSOS_PATH == 0 && COLUMN_DSOS_BUILD_ID == 2 && COLUMN_DSOS_NAMES == 3 &&
		      COLUMN_DSOS_DEBUG_ERROR == 4,
	      "the parameters of dsos");
static_assert(COLUMN_SYMBOLS_DSO_ID == 0 && COLUMN_SYMBOLS_NAME == 1 &&
		      COLUMN_SYMBOLS_LINKAGE_NAME == 2 && COLUMN_SYMBOLS_ADDRESS == 3 &&
		      COLUMN_SYMBOLS_SIZE == 4,
	      "the parameters of symbols");

/** Runs a statement on the present row. `first`, unless it is NULL, gets its first value or 0. */
static struct error *run_on_row(const struct table_copy *copy, sqlite3_stmt *statement, int64_t id,
				int64_t *first)
{
	struct error *err = NULL;
	table_copy_bind(copy, statement);
	if (id)
		sqlite3_bind_int64(statement, 1, id);
	else
		sqlite3_bind_null(statement, 1);
	bool has_row = query_step(statement, &err);
	if (first)
		*first = has_row ? sqlite3_column_int64(statement, 0) : 0;
	sqlite3_reset(statement);
	return err;
}

static struct error *insert_row(const struct table_copy *copy, int64_t *id)
{
	TRY(run_on_row(copy, copy->insert, 0, NULL));
	*id = sqlite3_last_insert_rowid(copy->databases->to);
	return NULL;
}

static int64_t *matched_id(struct database_copy *databases, const struct table_copy *copy)
{
	return vector_at(&databases->ids[table_id_of(copy->table)].matched,
			 (size_t)sqlite3_column_int64(copy->row, 0));
}

static void rank_names(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments)
{
	const char *text = (const char *)sqlite3_value_text(arguments[0]) ?: "";
	int rank = NAME_QUALITY_COUNT - 1;
	while (rank && strcmp(name_quality_text(rank), text) != 0)
		rank--;
	sqlite3_result_int(call, rank);
}

/** Namesakes within one database were told apart by something that it does not hold. */
static struct error *merge_dsos(struct database_copy *databases)
{
	sqlite3 *db = databases->to;
	if (sqlite3_create_function(db, "rank_names", 1, SQLITE_UTF8, NULL, rank_names, NULL, NULL))
		return sqlite_error(db);
	CLEANUP(table_copy_deinit) struct table_copy copy = { 0 };
	AUTO_STATEMENT *find = NULL;
	AUTO_STATEMENT *update = NULL;
	TRY(table_copy_init(&copy, databases, &schema_tables[TABLE_DSOS], "dsos"));
	TRY(query_prepare(
		db, "SELECT min(id) FROM dsos WHERE path = ?2 AND build_id IS ?4 AND id > ?1 + 0",
		&find));
	TRY(query_prepare(
		db,
		"UPDATE dsos SET debug_error = coalesce(debug_error, ?6),"
		" names = iif(rank_names(?5) > rank_names(names), ?5, names) WHERE id = ?1",
		&update));
	AUTO_HASH_MAP taken = { 0 };
	struct error *err = NULL;
	while (query_step(copy.row, &err)) {
		int64_t id = -1;
		do
			TRY(run_on_row(&copy, find, id, &id));
		while (id && hash_map_get(&taken, id, 0));
		TRY(id ? run_on_row(&copy, update, id, NULL) : insert_row(&copy, &id));
		hash_map_set(&taken, id, 0, true);
		*matched_id(databases, &copy) = id;
	}
	return err;
}

/** As in profile_add_symbol(), two addresses make two functions, but for JIT code. */
static struct error *merge_symbols(struct database_copy *databases, row_ids *namesakes)
{
	sqlite3 *db = databases->to;
	CLEANUP(table_copy_deinit) struct table_copy copy = { 0 };
	AUTO_STATEMENT *find = NULL;
	AUTO_STATEMENT *place = NULL;
	AUTO_STATEMENT *count = NULL;
	TRY(table_copy_init(&copy, databases, &schema_tables[TABLE_SYMBOLS], "symbols"));
	TRY(query_prepare(db,
			  "SELECT min(id) FROM symbols WHERE name = ?3 AND dso_id IS ?2"
			  " AND linkage_name IS ?4 AND (coalesce(address = ?5, 1)"
			  " OR (SELECT kind FROM dsos WHERE id = ?2) = 'jit')",
			  &find));
	TRY(query_prepare(db,
			  "UPDATE symbols SET address = ?5, size = ?6"
			  " WHERE id = ?1 AND address IS NULL AND ?5 NOT NULL",
			  &place));
	TRY(query_prepare(db, "SELECT count(*) FROM symbols WHERE name = ?3 AND dso_id IS ?2",
			  &count));
	struct error *err = NULL;
	while (query_step(copy.row, &err)) {
		int64_t id, of_its_name = 0;
		TRY(run_on_row(&copy, find, 0, &id));
		TRY(id ? run_on_row(&copy, place, id, NULL) : insert_row(&copy, &id));
		if (sqlite3_changes(db))
			TRY(run_on_row(&copy, count, 0, &of_its_name));
		if (of_its_name > 1)
			vector_push(namesakes, id);
		*matched_id(databases, &copy) = id;
	}
	return err;
}

struct error *merge_code(struct database_copy *copy, row_ids *namesakes)
{
	return merge_dsos(copy) ?: merge_symbols(copy, namesakes);
}

/** The rows that a query gives for an id, as the profile has them but for their references. */
static struct error *load_rows(struct profile *profile, enum table_id table, sqlite3 *db,
			       const char *query, int64_t id, row_ids *stored_ids)
{
	AUTO_BUFFER sql = { 0 };
	AUTO_RESULT rows = { 0 };
	query_printf(&sql, query, (long long)id);
	TRY(query_run(db, buffer_text(&sql), &rows));
	if (rows.columns.count != 1 + schema_tables[table].column_count)
		return error_new(ERR_CORRUPT, "'%s' has other columns than xconv writes",
				 schema_tables[table].name);
	for (size_t i = 0; i < result_rows(&rows); i++) {
		union model_row row = model_read_row(profile, table, result_row(&rows, i) + 1);
		model_append_row(profile, table, &row);
		if (stored_ids)
			vector_push(stored_ids, result_int(&rows, i, "id"));
	}
	return NULL;
}

/** Loads the symbols that have the name and binary of one, with that binary and their frames. */
static struct error *load_namesakes(struct profile *profile, sqlite3 *db, int64_t id, row_ids *ids)
{
	TRY(load_rows(
		profile, TABLE_DSOS, db,
		"SELECT dsos.* FROM symbols JOIN dsos ON dsos.id = dso_id WHERE symbols.id = %lld",
		id, NULL));
	TRY(load_rows(profile, TABLE_SYMBOLS, db,
		      "SELECT other.* FROM symbols AS own JOIN symbols AS other"
		      " ON other.name = own.name AND other.dso_id IS own.dso_id"
		      " WHERE own.id = %lld ORDER BY other.id",
		      id, ids));
	uint32_t dso_id = profile->dsos.count - 1;
	for (size_t i = 0; i < ids->count; i++) {
		size_t frame_id = profile->frames.count;
		TRY(load_rows(profile, TABLE_FRAMES, db,
			      "SELECT * FROM frames WHERE symbol_id = %lld AND NOT inlined"
			      " GROUP BY address, file",
			      ids->items[i], NULL));
		profile->symbols.items[i + 1].dso_id = dso_id;
		for (; frame_id < profile->frames.count; frame_id++) {
			profile->frames.items[frame_id].dso_id = dso_id;
			profile->frames.items[frame_id].symbol_id = i + 1;
		}
	}
	return NULL;
}

struct error *merge_labels(sqlite3 *db, const row_ids *namesakes)
{
	AUTO_HASH_MAP labelled = { 0 };
	vector_for_each(id, namesakes) {
		if (hash_map_get(&labelled, *id, 0))
			continue;
		CLEANUP(profile_deinit) struct profile profile;
		profile_init(&profile);
		AUTO_FREE row_ids ids = { 0 };
		TRY(load_namesakes(&profile, db, *id, &ids));
		namesakes_label(&profile);
		AUTO_BUFFER sql = { 0 };
		for (size_t i = 0; i < ids.count; i++) {
			query_printf(&sql, "UPDATE symbols SET label = %Q WHERE id = %lld;",
				     profile.symbols.items[i + 1].label, (long long)ids.items[i]);
			hash_map_set(&labelled, ids.items[i], 0, true);
		}
		TRY(sqlite_run(db, buffer_text(&sql)));
	}
	return NULL;
}
