/**
 * @file
 * Where the trace goes. A file is made under a temporary name, to know that it can be, and takes
 * its own name only once recording has started. So a failed start disturbs no earlier trace.
 */
#pragma once

#include "base/error.h"

struct destination {
	const char *name; // for messages
	int fd;
	bool is_stdout;
	bool is_file;	 // that we made, and not a pipe or a device
	char *temporary; // or NULL
};

/** "-" is standard output. The structure is to be released even on failure. */
MUST_CHECK struct error *destination_open(struct destination *destination, const char *path);

/** Gives the file its name, and moves what had that name to NAME.old. */
MUST_CHECK struct error *destination_publish(struct destination *destination);

/** Checks close(), since some file systems report a full disk only there. */
MUST_CHECK struct error *destination_close(struct destination *destination);

void destination_deinit(struct destination *destination);
