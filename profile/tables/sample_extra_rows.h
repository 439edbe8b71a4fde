/**
 * @file
 * The side tables of a sample's rarer fields: counters, branches, memory, registers and so on.
 */
#pragma once

#include "profile/tables/producer.h"

row_producer_create_fn sample_extra_rows_create;

/**
 * Lets such a producer's observer take samples without a reading, as a dump needs. The columns
 * that only a reading can fill are then NULL.
 */
void sample_extra_rows_describe(struct row_producer *producer, const struct trace_info *info);
