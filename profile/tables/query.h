/**
 * @file
 * Writes SQL, runs it, and turns what it gives into results.
 */
#pragma once

#include <sqlite3.h>

#include "base/buffer.h"
#include "profile/tables/result.h"

DEFINE_CLEANUP(sqlite3_stmt, sqlite3_finalize)
#define AUTO_STATEMENT CLEANUP(sqlite3_finalize_at) sqlite3_stmt

/** With SQLite's own formats: %Q quotes text, and "%w" a name. */
void query_printf(struct buffer *sql, const char *format, ...);

/** Prepares the first statement and moves `*sql` past it. The statement is NULL if none is left. */
MUST_CHECK struct error *query_prepare_next(sqlite3 *db, const char **sql,
					    sqlite3_stmt **statement);

MUST_CHECK struct error *query_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement);

/** For `while (query_step(statement, &err))`. */
bool query_step(sqlite3_stmt *statement, struct error **err);

/** A column of the current row. Text is made valid in `scratch`, and lasts until its next use. */
struct value query_value(sqlite3_stmt *statement, int column, struct buffer *scratch);

/** Replaces the result by the statement's next rows, `limit` at most. */
MUST_CHECK struct error *query_fetch(sqlite3_stmt *statement, size_t limit, struct result *result);

/** Replaces the result by all rows of one statement. */
MUST_CHECK struct error *query_run(sqlite3 *db, const char *sql, struct result *result);
