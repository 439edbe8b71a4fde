/**
 * @file
 * A comparison as a differential flame graph.
 */
#pragma once

#include "analyze/reports/comparison.h"

/** Shows the comparison's first event. */
MUST_CHECK struct error *diff_page_write(const struct comparison *comparison,
					 struct analysis *analysis, const char *path);
