/**
 * @file
 * The rows of the tables in schemas/profile.sql.
 */
#pragma once

#include "profile/tables/producer.h"

/** `samples`, which streams. */
row_producer_create_fn sample_rows_create;

/** Whether the sink wants a table that depends on naming. */
bool profile_rows_need_names(struct row_sink *sink);

/** Adds the rows of all the others, which the profile holds or sums up. */
void profile_rows_write(struct row_sink *sink, const struct profile *profile);
