/**
 * @file
 * Turns traces into the rows of every table, for SQLite and JSON alike.
 *
 * Work is done only for the tables that the sink wants.
 */
#pragma once

#include "resolve/profile.h"
#include "schemas/table.h"

/** Makes the rows of some tables while traces are read. rows.c lists the producers. */
struct row_producer {
	struct observer observer;
	bool needs_names; // its rows refer to stacks or symbols, or come from them
	/** Optional: after the last trace, when all names are whole. */
	void (*finish)(struct row_producer *producer, const struct profile *profile);
	void (*destroy)(struct row_producer *producer);
};

/** Returns NULL if the sink wants none of its tables. */
typedef struct row_producer *row_producer_create_fn(struct row_sink *sink);

/** The sink must outlive the result. */
struct rows *rows_create(struct row_sink *sink);
void rows_destroy(struct rows *rows);
DEFINE_CLEANUP(struct rows, rows_destroy)

/** What to give profile_read() for each trace. The caller sets the options and the progress. */
struct reading_config rows_reading_config(struct rows *rows);

/** Adds the rows that sum up all traces. */
void rows_finish(struct rows *rows, const struct profile *profile);

/** The part of rows_finish() that needs only the profile, for one that no trace filled. */
void profile_rows_write(struct row_sink *sink, const struct profile *profile);
