#include "profile/tables/query.h"

#include <stdarg.h>

#include "base/text.h"
#include "profile/tables/sqlite_connection.h"

void query_printf(struct buffer *sql, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = mem_check(sqlite3_vmprintf(format, arguments));
	va_end(arguments);
	buffer_add_text(sql, text);
	sqlite3_free(text);
}

struct error *query_prepare_next(sqlite3 *db, const char **sql, sqlite3_stmt **statement)
{
	for (*statement = NULL; !*statement && **sql;)
		if (sqlite3_prepare_v2(db, *sql, -1, statement, sql))
			return sqlite_error(db);
	return NULL;
}

struct error *query_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement)
{
	return query_prepare_next(db, &sql, statement);
}

bool query_step(sqlite3_stmt *statement, struct error **err)
{
	int status = sqlite3_step(statement);
	if (status != SQLITE_ROW && status != SQLITE_DONE)
		*err = sqlite_error(sqlite3_db_handle(statement));
	return status == SQLITE_ROW;
}

struct value query_value(sqlite3_stmt *statement, int column, struct buffer *scratch)
{
	sqlite3_value *value = sqlite3_column_value(statement, column);
	switch (sqlite3_value_type(value)) {
	case SQLITE_INTEGER:
		return value_int(sqlite3_value_int64(value));
	case SQLITE_FLOAT:
		return value_real(sqlite3_value_double(value));
	case SQLITE_BLOB: {
		const uint8_t *bytes = sqlite3_value_blob(value) ?: "";
		return value_blob((struct span){ bytes, sqlite3_value_bytes(value) });
	}
	case SQLITE_TEXT: {
		const void *text = mem_check((void *)sqlite3_value_text(value));
		scratch->size = 0;
		text_add_utf8(scratch, text, sqlite3_value_bytes(value));
		return value_text(buffer_text(scratch));
	}
	default:
		return value_null();
	}
}

struct error *query_fetch(sqlite3_stmt *statement, size_t limit, struct result *result)
{
	uint64_t rows_before = result->continues ? result->rows_before + result_rows(result) : 0;
	result_deinit(result);
	result->rows_before = rows_before;

	AUTO_BUFFER scratch = { 0 };
	int columns = sqlite3_column_count(statement);
	for (int i = 0; i < columns; i++) {
		const char *name = mem_check((void *)sqlite3_column_name(statement, i));
		scratch.size = 0;
		text_add_utf8(&scratch, name, strlen(name));
		result_add_column(result, buffer_text(&scratch));
	}
	struct error *err = NULL;
	for (; limit && query_step(statement, &err); limit--)
		for (int i = 0; i < columns; i++)
			result_add(result, query_value(statement, i, &scratch));
	result->continues = !limit;
	return err;
}

struct error *query_run(sqlite3 *db, const char *sql, struct result *result)
{
	AUTO_STATEMENT *statement = NULL;
	TRY(query_prepare(db, sql, &statement));
	return query_fetch(statement, SIZE_MAX, result);
}
