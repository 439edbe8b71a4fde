/**
 * @file
 * The folder that a recording leaves its files in, and the bound on their size: see piece_name.h.
 */
#pragma once

#include "base/error.h"
#include "format/piece_name.h"

/** Makes the folder if need be, and sees that it can be written. */
MUST_CHECK struct error *trace_folder_prepare(const char *folder);

/** The caller frees it. */
char *trace_folder_path(const char *folder, const struct piece_name *name);

/** Makes a new file, which is locked for as long as it is open. */
MUST_CHECK struct error *trace_folder_add(const char *path, int *fd);

/**
 * Deletes the oldest traces until they take no more than so many bytes. Only files count that xrec
 * has named, in this recording or another. One that is being written stays, and so does the newest.
 */
void trace_folder_prune(const char *folder, uint64_t most_bytes);
