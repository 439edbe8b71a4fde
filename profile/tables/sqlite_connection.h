/**
 * @file
 * Starting a database of our schema, and running SQL with our kind of errors.
 */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

/** Opens a file for one thread at a time, and returns SQLite's code. Close it even on failure. */
int sqlite_open(const char *path, sqlite3 **db);

/** An empty database, which moves from memory to a file with no name once it passes 32 MB. */
sqlite3 *sqlite_open_scratch(void);

/** Says that a failure, which may be NULL, was in writing such a database, and what to do. */
MUST_CHECK struct error *sqlite_scratch_error(struct error *err);

/** Creates the schema's tables and views in an empty database, and sets its version. */
MUST_CHECK struct error *sqlite_create_schema(sqlite3 *db);

/** The connection's last failure, with the system's cause where there is one. */
MUST_CHECK struct error *sqlite_error(sqlite3 *db);

/** Runs statements that give no rows. */
MUST_CHECK struct error *sqlite_run(sqlite3 *db, const char *sql);
