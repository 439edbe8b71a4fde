/**
 * @file
 * Adds all rows of one database of our schema to another, as if their traces had been read
 * together.
 *
 * Binaries and functions are matched with those that are there. Every other row belongs to one
 * trace, totals too, and only gets a new id. So of the target only indexes and the ends of tables
 * are touched, and the cost follows the source.
 */
#pragma once

#include "profile/tables/query.h"

/** The caller has a transaction open on `to`. The first merge into it creates a few indexes. */
MUST_CHECK struct error *database_merge(sqlite3 *to, sqlite3 *from);
