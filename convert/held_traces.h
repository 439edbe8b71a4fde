/**
 * @file
 * Which traces a database holds already, whatever their files were called.
 *
 * xrec gives each recording an id, which its pieces, saves and copies all carry. What is held of
 * such a recording is a set of stretches of time. Any other trace is held whole or not at all, and
 * is known by its machine, its command and its times.
 */
#pragma once

#include "profile/select/time_bound.h"
#include "profile/tables/query.h"

/** In order of time, and apart from each other. */
typedef VECTOR(struct time_window) stretch_list;

/** Creates the indexes that the rest needs, unless they are there. */
MUST_CHECK struct error *held_traces_prepare(sqlite3 *db);

MUST_CHECK struct error *held_stretches_load(sqlite3 *db, const char *recording,
					     stretch_list *held);

bool held_stretches_cover(const stretch_list *held, struct time_window window);

/**
 * Adds the selections of time that take from a trace what is not held. One that reaches an end of
 * the trace is open there, so that it takes in records that were written late.
 */
void held_stretches_subtract(const stretch_list *held, struct time_window trace,
			     stretch_list *missing);

/** Whether `db` holds the one trace that is in `staged`. */
MUST_CHECK struct error *held_traces_have(sqlite3 *db, sqlite3 *staged, bool *is_held);
