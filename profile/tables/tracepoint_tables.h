/**
 * @file
 * The `tp_` tables, which are not in the schema: each comes with an input.
 */
#pragma once

#include "base/arena.h"
#include "profile/tables/query.h"

enum {
	// A kernel has about 2,500 tracepoints. SQLite's time to add a table grows with their
	// number.
	MAX_TRACEPOINT_TABLES = 5000
};

/** The first column of each, which is its key. */
extern const struct column tracepoint_table_key;

/**
 * A sink in front of another, which takes such tables with any text for names and no `create_sql`.
 * Those that agree in their name and their columns become one table, and others get a number.
 */
struct row_sink *tracepoint_sink_create(struct row_sink *inner);
void tracepoint_sink_destroy(struct row_sink *sink);

/** Those of a stored database. Their own definitions are never run. */
struct stored_tracepoints {
	VECTOR(struct stored_tracepoint {
		struct table table;
		struct row_table *handle; // NULL if its rows are not wanted
	}) all;
	struct arena arena;
};

/** Opens each in such a sink, if there is one. The zeroed structure is to be released even after a
 * failure. */
MUST_CHECK struct error *stored_tracepoints_open(struct stored_tracepoints *stored, sqlite3 *db,
						 struct row_sink *sink);
void stored_tracepoints_deinit(struct stored_tracepoints *stored);
