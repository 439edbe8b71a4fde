/**
 * @file
 * A stored database as one more input of a profile, so that filters and merging treat it as they
 * would its trace.
 *
 * Its tasks, code and totals go into the profile, from which the usual code writes their rows
 * again. The other tables stream from row to row. No value of the database is trusted: an id that
 * leads nowhere counts as NULL.
 */
#pragma once

#include "analyze/notes.h"
#include "analyze/used_tables.h"
#include "profile/tables/id_map.h"

struct import {
	struct input input;
	sqlite3 *db;
	struct profile *profile;
	const struct profile_options *options;
	struct used_tables *used;
	struct notes *notes;

	id_map ids[TABLE_COUNT];
	uint32_t first_trace_id;
	VECTOR(struct time_span { uint64_t from, to; }) wanted_times; // by trace, from the first
	struct buffer scratch;
};

/* The steps, in order. Their errors do not name the file. */

/** Adds all of the profile's tables but `stack_totals`. */
MUST_CHECK struct error *import_profile(struct import *import);

/** Totals the selected samples, and gives them to the sink if it wants them. */
MUST_CHECK struct error *import_samples(struct import *import, struct row_sink *sink);

/**
 * Adds the selected rows of all other tables that are used, to a database that no sink is using.
 */
MUST_CHECK struct error *import_other_tables(struct import *import, sqlite3 *db);

/** Whether any of those tables refers to samples. */
MUST_CHECK struct error *import_refers_to_samples(struct import *import, bool *refers);

/** The imported id that a column of the current row refers to, or 0. */
static inline uint64_t import_id(const struct import *import, enum table_id table,
				 sqlite3_stmt *row, int column)
{
	return id_map_get(&import->ids[table], sqlite3_column_int64(row, column));
}

/** A pid or a cpu of the current row, or NO_ID. */
static inline int32_t import_number(sqlite3_stmt *row, int column)
{
	return sqlite3_column_type(row, column) == SQLITE_NULL ? NO_ID
							       : sqlite3_column_int(row, column);
}

static inline struct time_span import_wanted_times(const struct import *import, uint32_t trace_id)
{
	return import->wanted_times.items[trace_id - import->first_trace_id];
}

static inline bool import_takes_time(const struct import *import, uint32_t trace_id, uint64_t time)
{
	struct time_span wanted = import_wanted_times(import, trace_id);
	return time == NO_TIME ? !wanted.from && wanted.to == UINT64_MAX
			       : wanted.from <= time && time <= wanted.to;
}

/** Cuts a stretch of time to the wanted ones. False if nothing is left of it. */
static inline bool import_clip(const struct import *import, uint32_t trace_id, uint64_t *start,
			       uint64_t *duration)
{
	struct time_span wanted = import_wanted_times(import, trace_id);
	uint64_t end = MIN(*start + *duration, wanted.to);
	*start = MAX(*start, wanted.from);
	*duration = end - *start;
	return end > *start;
}

static inline bool import_has_time_filter(const struct import *import)
{
	const struct time_range *range = &import->options->selection.time;
	return range->from.kind != TIME_OPEN || range->to.kind != TIME_OPEN;
}

void import_deinit(struct import *import);
