/**
 * @file
 * What goes to standard error after a report: above all, what its inputs lack.
 */
#pragma once

#include "convert/private_paths.h"
#include "profile/model/caveats.h"
#include "profile/tables/query.h"

/** Zeroed, there are none. */
struct notes {
	finding_list findings;	    // of the inputs
	caveat_list lines;	    // of the report
	struct private_paths paths; // that they may mention
	bool damaged;		    // some input is incomplete
};

void notes_add(struct notes *notes, const char *format, ...) PRINTF(2);

void notes_add_damage(struct notes *notes, const char *input, const char *damage);

/* Notes what a profile lacks, or one that is stored. */
void notes_add_caveats(struct notes *notes, const struct profile *profile);
MUST_CHECK struct error *notes_add_stored_caveats(struct notes *notes, sqlite3 *db);

/** Adds all the notes, in the order to show them. */
void notes_list(const struct notes *notes, caveat_list *lines);

void notes_deinit(struct notes *notes);
