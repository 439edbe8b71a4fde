/**
 * @file
 * Rows into an SQLite database, in batches, on a thread of their own.
 */
#pragma once

#include <sqlite3.h>

#include "schemas/table.h"

/** Whether the rows of a table are wanted. The table exists by then, wanted or not. */
typedef bool sqlite_sink_filter(void *context, const struct table *table);

/** An empty database, which moves from memory to a file with no name once it passes 32 MB. */
sqlite3 *sqlite_open_scratch(void);

/** Creates the schema's tables and views in an empty database, and sets its version. */
MUST_CHECK struct error *sqlite_create_schema(sqlite3 *db);

/**
 * A sink for a database that has the schema. `wants` may be NULL for all tables. The caller leaves
 * the connection alone until the sink is finished.
 */
struct row_sink *sqlite_sink_create(sqlite3 *db, sqlite_sink_filter *wants, void *context);

/** Inserts the last rows, commits, and destroys the sink. */
MUST_CHECK struct error *sqlite_sink_finish(struct row_sink *sink);

/** The connection's last failure, with the system's cause where there is one. */
MUST_CHECK struct error *sqlite_error(sqlite3 *db);

/** Runs statements that give no rows. */
MUST_CHECK struct error *sqlite_run(sqlite3 *db, const char *sql);
