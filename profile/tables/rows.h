/**
 * @file
 * Turns inputs into the rows of every table, for SQLite and JSON alike.
 *
 * Work is done only for the tables that the sink wants.
 */
#pragma once

#include "profile/select/reading.h"
#include "profile/tables/profile_rows.h"

/** The sink must outlive the result. */
struct rows *rows_create(struct row_sink *sink);
void rows_destroy(struct rows *rows);
DEFINE_CLEANUP(struct rows, rows_destroy)

/** What to give profile_read() for each input. The caller sets the options and the progress. */
struct reading_config rows_reading_config(struct rows *rows);

/** Adds the rows that sum up all traces. */
void rows_finish(struct rows *rows, const struct profile *profile);
