/**
 * @file
 * The tables that sum a profile's stacks by function, binary and line, so that no query need walk
 * them.
 */
#pragma once

#include "profile/model/profile.h"
#include "schemas/table.h"

/** Sums by line take longest, so they are made on a thread while the caller writes other tables. */
struct total_rows *total_rows_start(struct row_sink *sink, const struct profile *profile);

/** Writes all these tables, and releases the object. */
void total_rows_finish(struct total_rows *rows);
