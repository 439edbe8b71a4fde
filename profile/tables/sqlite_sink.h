/**
 * @file
 * Rows into an SQLite database, in batches, on a thread of their own.
 */
#pragma once

#include "profile/tables/sqlite_connection.h"
#include "schemas/table.h"

/** Whether the rows of a table are wanted. The table exists by then, wanted or not. */
typedef bool sqlite_sink_filter(void *context, const struct table *table);

/**
 * A sink for a database that has the schema. `wants` may be NULL for all tables. The caller leaves
 * the connection alone until the sink is finished.
 */
struct row_sink *sqlite_sink_create(sqlite3 *db, sqlite_sink_filter *wants, void *context);

/** Inserts the last rows, commits, and destroys the sink. */
MUST_CHECK struct error *sqlite_sink_finish(struct row_sink *sink);
