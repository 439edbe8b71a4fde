/**
 * @file
 * Opens a database that xconv wrote, or that a stranger says it did.
 *
 * SQLite reads the input's mapping, so it never touches the file or a journal beside it. Nothing
 * that the file defines is run: its views give way to ours, and its tables must be plain ones.
 */
#pragma once

#include "format/input.h"
#include "profile/tables/query.h"

DEFINE_CLEANUP(sqlite3, sqlite3_close)

/** A file need not have every table of the schema. */
bool stored_has_table(sqlite3 *db, enum table_id id);

/** Whether it has every table and column. Columns are added only at the end of a table. */
bool stored_is_current(sqlite3 *db);

/** The input must outlive the connection. Errors do not name the file. */
MUST_CHECK struct error *stored_open(const struct input *input, sqlite3 **db);
