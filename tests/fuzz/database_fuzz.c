/**
 * @file
 * Damages a small valid database, and converts it to any format under any selection. Edits of rows
 * pass SQLite's own checks, and so reach ours; edits of bytes come after them.
 *
 *	u8 format; u8 options[4]; u8 count; for each: u8 table, column, row, value
 *	then to the end: u32 offset; u8 byte
 */
#include "profile/tables/query.h"
#include "profile/tables/sqlite_connection.h"
#include "profile/tables/stored.h"
#include "tests/support/fuzzed_conversion.h"
#include "tests/support/scripted_trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct buffer original;
static VECTOR(enum table_id) filled_tables;

static void serialize(sqlite3 *db, struct buffer *out)
{
	sqlite3_int64 size;
	const uint8_t *bytes = sqlite3_serialize(db, "main", &size, SQLITE_SERIALIZE_NOCOPY);
	buffer_add(out, bytes, size);
}

static void make_original(void)
{
	AUTO_BUFFER script = { 0 };
	buffer_add_byte(&script, 0);
	for (uint64_t i = 0; i < 200; i++)
		buffer_add_u32(&script, hash_mix(1, i) & 0x333f07ff, false);
	AUTO_BUFFER trace = { 0 };
	scripted_trace_build(cursor_of(script.data, script.size, false), SCRIPT_SOUND, &trace);
	fuzzed_require(fuzzed_convert(buffer_span(&trace), &(struct profile_options){ 0 }, "sqlite",
				      &original));

	// With small pages, most bytes are in use. Only a file can change its page size.
	CLEANUP(sqlite3_close_at) sqlite3 *db = NULL;
	fuzzed_require(sqlite_open("fuzz.out", &db)
			       ? sqlite_error(db)
			       : sqlite_run(db, "PRAGMA page_size = 512; VACUUM"));
	sqlite3_int64 size;
	uint8_t *bytes = mem_check(sqlite3_serialize(db, "main", &size, 0));
	original.size = 0;
	buffer_add(&original, bytes, size);
	sqlite3_free(bytes);
	for (enum table_id id = 0; id < TABLE_COUNT; id++) {
		AUTO_FREE char *sql = mem_printf("SELECT 1 FROM %s", schema_tables[id].name);
		AUTO_RESULT rows = { 0 };
		fuzzed_require(query_run(db, sql, &rows));
		if (result_rows(&rows))
			vector_push(&filled_tables, id);
	}
}

static void edit_rows(sqlite3 *db, struct cursor *c)
{
	static const char *const values[] = {
		"NULL",
		"-1",
		"id",
		"id + 1",
		"2147483648",
		"4294967297",
		"9223372036854775807",
		"-9223372036854775808",
		"1e300",
		"0.5",
		"''",
		"'text'",
		"x'00ff'",
		"CAST(x'22ff5c0a3c' AS TEXT)",
		"printf('%.5000c', 'x')",
	};
	const struct table *table =
		&schema_tables[filled_tables.items[cursor_u8(c) % filled_tables.count]];
	const char *column = table->columns[cursor_u8(c) % table->column_count].name;
	uint8_t row = cursor_u8(c), value = cursor_u8(c);
	size_t choice = value % 32;
	AUTO_BUFFER sql = { 0 };
	if (choice < ARRAY_SIZE(values))
		buffer_printf(&sql, "UPDATE %s SET \"%s\" = %s", table->name, column,
			      values[choice]);
	else if (choice == ARRAY_SIZE(values))
		buffer_printf(&sql, "DELETE FROM %s", table->name);
	else
		buffer_printf(&sql, "UPDATE %s SET \"%s\" = %zu", table->name, column, 31 - choice);
	if (row < 192)
		buffer_printf(&sql, " WHERE id = 1 + %d %% (SELECT count(*) FROM %s)", row,
			      table->name);
	error_destroy(sqlite_run(db, buffer_text(&sql))); // a constraint may refuse it
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!original.size)
		make_original();
	struct cursor c = cursor_of(data, size, false);
	const char *format = fuzzed_format(cursor_u8(&c));
	CLEANUP(profile_options_deinit) struct profile_options options = { 0 };
	fuzzed_options_read(&c, &options);

	CLEANUP(sqlite3_close_at) sqlite3 *db = fuzzed_database_open(buffer_span(&original));
	// Without NOT NULL in the schema, any value can be stored.
	fuzzed_require(sqlite_run(
		db,
		"PRAGMA writable_schema = ON;"
		"UPDATE sqlite_schema SET sql = replace(sql, ' NOT NULL', '') WHERE type = 'table';"
		"PRAGMA writable_schema = RESET"));
	for (unsigned count = cursor_u8(&c) % 16; count; count--)
		edit_rows(db, &c);
	AUTO_BUFFER bytes = { 0 };
	serialize(db, &bytes);
	while (c.left > sizeof(uint32_t)) {
		size_t offset = cursor_u32(&c) % bytes.size;
		bytes.data[offset] = cursor_u8(&c);
	}
	AUTO_BUFFER output = { 0 };
	error_destroy(fuzzed_convert(buffer_span(&bytes), &options, format, &output));
	return 0;
}
