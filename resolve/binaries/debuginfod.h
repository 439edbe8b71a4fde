/**
 * @file
 * Fetches files by build id from the servers that DEBUGINFOD_URLS lists. It is thread-safe.
 */
#pragma once

#include "base/error.h"
#include "kernel/build_id.h"

/** Says why nothing could be fetched, if that is so. */
MUST_CHECK struct error *debuginfod_check(void);

/** The path of a binary's or a debug file's local copy, which the caller frees, or NULL. */
char *debuginfod_fetch(const struct build_id *build_id, bool debug_file);
