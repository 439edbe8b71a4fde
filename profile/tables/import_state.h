/**
 * @file
 * What the steps of an import share.
 */
#pragma once

#include "profile/select/reading.h"
#include "profile/tables/id_map.h"
#include "profile/tables/query.h"

struct import {
	sqlite3 *db;
	const char *name;
	struct profile *profile;
	const struct reading_config *config;
	struct selector selector;
	id_map ids[TABLE_COUNT];
	uint32_t first_trace_id, first_event_id;
	bool shows_tracepoint_rows; // to observers, in the samples
	const id_map *taken_traces; // by stored id, or NULL to take all
};

/** The profile's id for what a column of the current row refers to, or 0. */
static inline uint64_t import_id(const struct import *import, enum table_id table,
				 sqlite3_stmt *row, int column)
{
	return id_map_get(&import->ids[table], sqlite3_column_int64(row, column));
}

static inline bool import_wants(const struct import *import, enum table_id table)
{
	return import->selector.tables[table].handle;
}

/** A pass over a stored table, in order of key. */
struct stored_rows {
	const struct table *table;
	sqlite3_stmt *statement;
	struct error *err; // once the pass is over, the caller takes it
	struct buffer *texts;

	// Of the current row. Its references have been changed to the profile's ids.
	int64_t key;
	struct value *values;
	bool is_orphan; // a row that it cannot be without is not there
};

/** A failure ends the pass at once. */
struct stored_rows stored_rows_start(const struct import *import, const struct table *table);
bool stored_rows_next(struct stored_rows *rows, const struct import *import);
/* Its two halves, for a row that refers to what has not been read yet. */
bool stored_rows_step(struct stored_rows *rows);
void stored_rows_load(struct stored_rows *rows, const struct import *import);
/** Offers the current row, of a table of the schema, to the selector. */
void stored_rows_offer(struct stored_rows *rows, struct import *import);
void stored_rows_deinit(struct stored_rows *rows);

#define AUTO_STORED_ROWS CLEANUP(stored_rows_deinit) struct stored_rows

struct side_rows;

/** Offers the samples to the selector, or else their totals if those will do. */
MUST_CHECK struct error *import_samples(struct import *import, struct side_rows *side_rows);

/** Once the totals are summed: finds why their stacks end. False if the database does not tell. */
MUST_CHECK struct error *import_stack_ends(struct import *import, bool *is_known);
