/**
 * @file
 * Reads a stored database back into a profile, through the same selection as a trace.
 *
 * Its tasks and code go into the profile, its samples and other rows stream past, and totals are
 * summed anew. No value of the database is trusted: an id that leads nowhere counts as NULL, and a
 * row that needs it is left out. Errors do not name the file.
 */
#pragma once

#include "profile/select/reading.h"
#include "profile/tables/stored.h"

MUST_CHECK struct error *profile_import(struct profile *profile, sqlite3 *db, const char *name,
					const struct reading_config *config);

/** Only what caveats_list() needs. */
MUST_CHECK struct error *profile_import_caveats(struct profile *profile, sqlite3 *db);
