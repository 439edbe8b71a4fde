/**
 * @file
 * The tables that sum a profile's stacks by function, binary and line, so that no query need walk
 * them.
 */
#pragma once

#include "resolve/profile.h"
#include "schemas/table.h"

void total_rows_write(struct row_sink *sink, const struct profile *profile);
