/**
 * @file
 * Opens a database that xconv wrote, or that a stranger says it did.
 *
 * SQLite reads the input's mapping, so it never touches the file or a journal beside it. Nothing
 * that the file defines is run: its views give way to ours, and its tables must be plain ones. One
 * of an older schema is made to look like a current one.
 */
#pragma once

#include "format/input.h"
#include "profile/tables/query.h"

DEFINE_CLEANUP(sqlite3, sqlite3_close)

/** Whether the file has the tables of totals. Without them it must be read to be of use. */
bool stored_has_totals(sqlite3 *db);

/** The input must outlive the connection. Errors do not name the file. */
MUST_CHECK struct error *stored_open(const struct input *input, sqlite3 **db);
