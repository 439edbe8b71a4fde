/**
 * @file
 * Copies rows between two databases of our schema, and translates the ids in them as the schema's
 * references say.
 */
#pragma once

#include "profile/tables/query.h"

typedef VECTOR(int64_t) row_ids;

struct database_copy {
	sqlite3 *from, *to;
	struct id_translation {
		row_ids matched; // by the id in `from`, for a table whose rows are matched
		int64_t shift;	 // is added, for any other
	} ids[TABLE_COUNT];
};

/** Goes through the rows of a table. The statements' first column and parameter are the key. */
struct table_copy {
	const struct database_copy *databases;
	const struct table *table;
	sqlite3_stmt *row, *insert;
};

/** `name` is the table's in `to`. The zeroed structure is to be released even after a failure. */
MUST_CHECK struct error *table_copy_init(struct table_copy *copy,
					 const struct database_copy *databases,
					 const struct table *table, const char *name);
void table_copy_deinit(struct table_copy *copy);

/** Binds the present row, with its ids translated, to as many parameters as the statement has. */
void table_copy_bind(const struct table_copy *copy, sqlite3_stmt *statement);

MUST_CHECK struct error *table_copy_all(const struct database_copy *databases,
					const struct table *table, const char *name);
