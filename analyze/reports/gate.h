/**
 * @file
 * Decides whether a comparison shows a regression.
 *
 * Only an event's whole counts. A function also grows when it is renamed, when another is inlined
 * into it or when work moves to it, and none of those makes a program slower.
 */
#pragma once

#include "analyze/reports/comparison.h"

/**
 * Sets `found_regression`, with a note, if an event grew beyond noise and by over `percent`. Fails
 * if a pass would mean nothing.
 */
MUST_CHECK struct error *gate_check(const struct comparison *comparison, double percent,
				    struct analysis *analysis);
