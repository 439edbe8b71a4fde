/**
 * @file
 * What goes to standard error after a report: above all, what its inputs lack.
 */
#pragma once

#include "profile/model/profile.h"
#include "profile/tables/query.h"

/** Zeroed, there are none. */
struct notes {
	VECTOR(char *) lines;
	bool damaged; // some input is incomplete
};

void notes_add(struct notes *notes, const char *format, ...) PRINTF(2);

void notes_add_damage(struct notes *notes, const char *input, const char *damage);

/* Notes each trace that is incomplete or that lost records. */
void notes_add_profile_gaps(struct notes *notes, const struct profile *profile);
MUST_CHECK struct error *notes_add_stored_gaps(struct notes *notes, sqlite3 *db);

void notes_deinit(struct notes *notes);
