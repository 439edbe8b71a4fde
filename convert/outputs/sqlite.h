/**
 * @file
 * Outputs that are SQLite databases.
 */
#pragma once

#include "convert/conversion.h"
#include "profile/tables/sqlite_sink.h"

/** Fills an empty database. */
typedef struct error *database_filler(struct conversion *conversion, sqlite3 *db);

/** Makes the conversion's output, which may be a pipe, the database that `fill` leaves. */
MUST_CHECK struct error *sqlite_output(struct conversion *conversion, database_filler *fill);

/** Our own schema, with the rows of every input. */
MUST_CHECK database_filler sqlite_fill;

/** The same for one from sqlite_open_scratch(), which gets no indexes. */
MUST_CHECK database_filler sqlite_fill_scratch;

/** Those of --index, unless they are there. */
MUST_CHECK struct error *sqlite_add_indexes(sqlite3 *db);

/** Opens a file that exists. Close it even on failure. */
MUST_CHECK struct error *sqlite_open_file(const char *path, sqlite3 **db);

/** What a database of that name left behind would be replayed into a new one. */
void sqlite_remove_journals(const char *path);
