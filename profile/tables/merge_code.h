/**
 * @file
 * Merges the rows that traces share, `dsos` and `symbols`, from one database into another. They are
 * matched as a profile matches them when it reads two databases.
 */
#pragma once

#include "profile/tables/table_copy.h"

/** Fills in the copy's ids of both tables. It adds to `namesakes` the symbols to be labelled. */
MUST_CHECK struct error *merge_code(struct database_copy *copy, row_ids *namesakes);

/** Labels those symbols and the others of their names anew, once their frames have been copied. */
MUST_CHECK struct error *merge_labels(sqlite3 *db, const row_ids *namesakes);
