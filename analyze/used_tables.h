/**
 * @file
 * Finds the tables that SQL will read, so that no others need be filled.
 */
#pragma once

#include "profile/tables/query.h"

/** A zeroed set is empty. */
struct used_tables {
	bool in_schema[TABLE_COUNT];
	struct buffer sql; // in which the name of a table that is not in the schema is sought
};

/** Adds what the statements read. `db` has the schema. Fails on a fault that no input can mend. */
MUST_CHECK struct error *used_tables_add(struct used_tables *used, sqlite3 *db, const char *sql);

bool used_tables_has(struct used_tables *used, const char *name);

void used_tables_deinit(struct used_tables *used);
