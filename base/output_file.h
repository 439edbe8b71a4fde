/**
 * @file
 * An output that appears whole or not at all.
 *
 * The bytes go to a temporary file beside the target, which replaces it on commit and is removed
 * on failure or on a fatal signal. "-", a pipe or a device cannot be replaced, and is written as
 * it is. A file that its writer has locked, as xrec does, is not replaced. A process has one output
 * file open at a time.
 */
#pragma once

#include <signal.h>
#include <sys/stat.h>

#include "base/error.h"

struct output_file {
	const char *name; // as the user gave it, for messages
	int fd;
	char *path;	 // where it will appear; NULL when it is written directly
	char *temporary; // where it is now, or NULL
	mode_t mode;
};

/** Narrows a mode, so that the output is no more readable than an input. */
mode_t output_mode_within(mode_t mode, const struct stat *input);

/** The result gets the permissions in `mode` that the umask allows. */
MUST_CHECK struct error *output_file_open(struct output_file *file, const char *name, mode_t mode);

/** A temporary file in the scratch folder, for an output that is written directly. */
MUST_CHECK struct error *output_file_open_scratch(struct output_file *file);

MUST_CHECK struct error *output_file_commit(struct output_file *file);

/** Discards an output that was not committed. A zeroed structure is fine. */
void output_file_deinit(struct output_file *file);

/** Removes the temporary file on the way to an abrupt exit. Safe in a signal handler. */
void output_file_remove_unfinished(void);

/**
 * For another kind of output: has that call `remove_output` too, and fatal signals call that. They
 * are held back until the caller restores `old_mask`.
 */
void output_guard(void (*remove_output)(void), sigset_t *old_mask);
