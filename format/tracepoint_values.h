/**
 * @file
 * All the fields of a tracepoint's sample, as the values of a row.
 */
#pragma once

#include "format/tracepoints.h"
#include "schemas/table.h"

/**
 * Fills a value for each field: an integer, valid UTF-8, a blob, or for an array the text of a JSON
 * array. What the sample is too short for is NULL. Text ends in a NUL, and is held by `scratch`
 * until the next call.
 */
void tracepoint_values(const struct tracepoint *tracepoint, struct span raw, struct buffer *scratch,
		       struct value *values);
