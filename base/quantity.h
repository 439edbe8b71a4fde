/**
 * @file
 * Reads a number with its unit, as people write them: 500ms, 1.5h, 1h30m, 8MB, 8 MiB, 5%.
 */
#pragma once

#include "base/error.h"

enum quantity {
	QUANTITY_DURATION, // in nanoseconds
	QUANTITY_SIZE,	   // in bytes. K, M and G alone are powers of two, as in perf.
	QUANTITY_PERCENT,  // in billionths of a percent
};

#define ONE_PERCENT UINT64_C(1000000000)

/** A number without a unit is so many of `plain`, or an error if that is 0. It is exact. */
MUST_CHECK struct error *quantity_parse(const char *text, enum quantity kind, uint64_t plain,
					uint64_t *value);
