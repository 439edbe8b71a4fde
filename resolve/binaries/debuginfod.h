/**
 * @file
 * Fetches files by build id from the servers that DEBUGINFOD_URLS lists. It is thread-safe.
 */
#pragma once

#include "base/error.h"
#include "kernel/build_id.h"

/** Says why nothing could be fetched, if that is so. */
MUST_CHECK struct error *debuginfod_check(void);

/**
 * Gives the path of a local copy of a binary or its debug file, which the caller frees. That no
 * server has the file is no error, and leaves `*path` alone.
 */
MUST_CHECK struct error *debuginfod_fetch(const struct build_id *build_id, bool debug_file,
					  char **path);
