/**
 * @file
 * How a trace file gets its name, which one recorder at a time may have.
 *
 * The file is made under a temporary name, to know that it can be, and takes its own only once
 * recording has started. So a failed start disturbs no earlier trace. The temporary name follows
 * from the real one and the file is locked under both, so a second recorder always meets the lock.
 */
#pragma once

#include "base/error.h"

/**
 * Makes the locked file, open for reading and appending. Fails if it could not take the name later,
 * or if the name promises another format.
 */
MUST_CHECK struct error *trace_name_reserve(const char *path, int *fd, char **temporary);

/** Gives the file its name, and moves what had that name to NAME.old. */
MUST_CHECK struct error *trace_name_take(const char *path, const char *temporary);

/** Whether nothing would be lost by renaming a file to `path`. */
bool trace_name_is_vacant(const char *path);

/**
 * Makes a file with a new name like `path`: beside it if `path` is not NULL and that can be done,
 * else in the scratch folder.
 */
MUST_CHECK struct error *trace_name_invent(const char *path, int *fd, char **invented);
