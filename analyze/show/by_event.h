/**
 * @file
 * Shows a result whose first column is `event`, and whose rows for one event are together.
 *
 * A table gets a section for each event, since unlike events cannot be compared, and -n counts the
 * rows of each. Events of one name, from several inputs, are one.
 */
#pragma once

#include "analyze/report.h"

/** Reads the shared part `events_by_name`: a row for each event, in order. */
MUST_CHECK struct error *by_event_list(sqlite3 *db, struct result *events);

/** Fit to be a report's show(). */
MUST_CHECK struct error *by_event_show(struct analysis *analysis, const struct result *result);

/**
 * The same, but in a table a group's events stand side by side, each with its column `share`. Rows
 * belong together if their column `key` is equal, and the columns after that one name them.
 */
MUST_CHECK struct error *by_event_show_groups(struct analysis *analysis,
					      const struct result *result, const char *share);

/** The end of the rows that have the same event as `row`. */
size_t by_event_section_end(const struct result *result, size_t row);

/** Adds such as "1,204 samples, 1.20 s". */
void by_event_add_amount(struct buffer *out, uint64_t samples, double period, const char *unit);
