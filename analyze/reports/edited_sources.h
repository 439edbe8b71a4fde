/**
 * @file
 * Finds the source files whose lines may no longer be those that were compiled.
 */
#pragma once

#include "analyze/report.h"

/**
 * Adds to `edited`, and notes, each file whose MD5 is not the one in its binary's DWARF. Without
 * that, it is each that is newer than its binary or than the recording.
 * `uses` has a `file`, a binary's `path` and `build_id`, and the recording's start, `recorded_ms`.
 * The rows of a binary are together.
 */
void edited_sources_find(struct analysis *analysis, const struct result *uses,
			 struct string_pool *edited);
