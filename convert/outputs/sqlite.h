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
