#include "profile/tables/stored.h"

#include <inttypes.h>

#include "base/text.h"
#include "profile/tables/sqlite_connection.h"

/* In SQLite's header. */
enum {
	PAGE_SIZE_AT = 16,
	WRITE_VERSION_AT = 18,
	WRITE_VERSION_WAL = 2,
	PAGE_COUNT_AT = 28,
	HEADER_SIZE = 100,
};

EMBED(upgrade_from_1, "schemas/upgrades/from_1.sql");

static bool has_table(sqlite3 *db, enum table_id id)
{
	return !sqlite3_table_column_metadata(db, "main", schema_tables[id].name, NULL, NULL, NULL,
					      NULL, NULL, NULL);
}

bool stored_has_totals(sqlite3 *db)
{
	for (enum table_id id = TABLE_STACK_TOTALS; id <= TABLE_CALL_TREE; id++)
		if (!has_table(db, id))
			return false;
	return true;
}

static struct error *check_version(sqlite3 *db, int *found)
{
	AUTO_RESULT id = { 0 };
	AUTO_RESULT version = { 0 };
	TRY(query_run(db, "PRAGMA application_id", &id));
	TRY(query_run(db, "PRAGMA user_version", &version));
	if (result_int(&id, 0, "application_id") != SCHEMA_APPLICATION_ID)
		return error_hint(
			error_new(ERR_UNSUPPORTED, "an SQLite database, but not of xtr's schema"),
			"'xconv TRACE -o NAME.db' makes one");
	*found = (int)result_int(&version, 0, "user_version");
	if (*found >= 1 && *found <= SCHEMA_VERSION)
		return NULL;
	return error_hint(
		error_new(ERR_UNSUPPORTED,
			  "its schema is version %d, and this release reads versions 1 to %d",
			  *found, SCHEMA_VERSION),
		"use a newer xtr");
}

/** A view, a virtual table or a generated column is a program, which could take any time. */
static struct error *check_table(sqlite3 *db, const char *name, const char *type, const char *key)
{
	AUTO_BUFFER sql = { 0 };
	AUTO_RESULT columns = { 0 };
	query_printf(&sql, "PRAGMA main.table_xinfo(%Q)", name);
	if (!strcmp(type, "table"))
		TRY(query_run(db, buffer_text(&sql), &columns));
	bool plain = result_rows(&columns) && !strcmp(result_text(&columns, 0, "name"), key) &&
		     !strcasecmp(result_text(&columns, 0, "type"), "INTEGER");
	for (size_t i = 0; i < result_rows(&columns); i++)
		plain &= !result_int(&columns, i, "hidden") && result_int(&columns, i, "pk") == !i;
	return plain ? NULL
		     : error_new(ERR_CORRUPT, "'%s' is not the plain table that xconv writes",
				 name);
}

/** Not by PRAGMA table_list, which would compile every view in the file. */
static struct error *check_tables(sqlite3 *db)
{
	AUTO_RESULT tables = { 0 };
	TRY(query_run(
		db,
		"SELECT lower(name) AS name, iif(sql GLOB 'CREATE TABLE *', 'table', '') AS type"
		" FROM sqlite_schema WHERE lower(type) NOT IN ('index', 'trigger') AND name NOT NULL",
		&tables));
	for (size_t i = 0; i < result_rows(&tables); i++) {
		const char *name = result_text(&tables, i, "name"),
			   *type = result_text(&tables, i, "type");
		if (text_starts_with(name, "tp_"))
			TRY(check_table(db, name, type, "sample_id"));
		else if (table_id_named(name) < TABLE_COUNT)
			TRY(check_table(db, name, type, "id"));
	}
	return NULL;
}

/** Temporary views hide the file's, and work although views are turned off. */
static struct error *create_temporary(sqlite3 *db, const char *statements)
{
	static const char create[] = "CREATE ";
	AUTO_BUFFER sql = { 0 };
	const char *rest = statements;
	for (const char *at; (at = strstr(rest, create)); rest = at + strlen(create))
		buffer_printf(&sql, "%.*sCREATE TEMP ", (int)(at - rest), rest);
	buffer_add_text(&sql, rest);
	return sqlite_run(db, buffer_text(&sql));
}

/** Tables were added to version 1 as time went on. One that a file lacks is empty. */
static struct error *upgrade(sqlite3 *db)
{
	TRY(sqlite_run(db, upgrade_from_1));
	for (enum table_id id = 0; id < TABLE_COUNT; id++)
		if (!has_table(db, id) && id != TABLE_RUNS)
			TRY(create_temporary(db, schema_tables[id].create_sql));
	return NULL;
}

/** For two faults that SQLite has only vague words for. */
static struct error *check_header(struct span bytes)
{
	if (bytes.size < HEADER_SIZE)
		return error_new(ERR_CORRUPT, "cut short inside its header");
	if (bytes.data[WRITE_VERSION_AT] == WRITE_VERSION_WAL)
		return error_hint(error_new(ERR_UNSUPPORTED,
					    "in WAL mode, so part of it may be in another file"),
				  "run 'PRAGMA journal_mode = DELETE' on it in sqlite3");
	uint64_t page_size = load_u16(bytes.data + PAGE_SIZE_AT, true);
	uint64_t size =
		(page_size == 1 ? 65536 : page_size) * load_u32(bytes.data + PAGE_COUNT_AT, true);
	if (size > bytes.size)
		return error_new(ERR_CORRUPT, "cut short at offset %zu, of %" PRIu64 " bytes",
				 bytes.size, size);
	return NULL;
}

struct error *stored_open(const struct input *input, sqlite3 **result)
{
	struct span bytes = input->file.bytes;
	TRY(check_header(bytes));
	CLEANUP(sqlite3_close_at) sqlite3 *db = sqlite_open_scratch();
	if (sqlite3_deserialize(db, "main", (uint8_t *)bytes.data, bytes.size, bytes.size,
				SQLITE_DESERIALIZE_READONLY))
		return sqlite_error(db);
	sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_drop_modules(db, (const char *[]){ "json_each", "json_tree", NULL });
	int version = 0;
	TRY(check_version(db, &version));
	TRY(sqlite_run(db, "PRAGMA cell_size_check = ON; PRAGMA cache_size = -65536"));
	TRY(check_tables(db));
	if (version < SCHEMA_VERSION)
		TRY(upgrade(db));
	TRY(create_temporary(db, schema_views));
	*result = TAKE(db);
	return NULL;
}
