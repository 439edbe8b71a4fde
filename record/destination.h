/**
 * @file
 * Where the trace goes, and seeing to it that it arrives there whole.
 *
 * Another program may delete, move, replace or truncate the file while we write it. The trace is
 * then rescued into a new file: from the old one if its bytes are intact, else from a backup that
 * is kept in memory while the trace is small. One thread at a time may use a destination.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct destination {
	const char *name; // for messages
	int fd;
	bool is_stdout;
	bool is_file;	 // that we made, and not a pipe or a device
	char *temporary; // or NULL

	bool is_pipe; // or a socket
	/** Polled while a pipe takes nothing, as it has since then. Returns true to give up. */
	bool (*gives_up)(void *context, uint64_t stuck_since_ns);
	void *context;

	bool is_guarded; // a named regular file that holds the trace alone
	uint64_t size;
	struct buffer backup; // all that was written, or else empty
	char *rescued;	      // the name of the file that `fd` is by now, or NULL
};

/** "-" is standard output. The structure is to be released even on failure. */
MUST_CHECK struct error *destination_open(struct destination *destination, const char *path);

/** Gives the file its name, once recording has started. */
MUST_CHECK struct error *destination_publish(struct destination *destination);

/** Appends to the trace. `context` is the destination. */
MUST_CHECK struct error *destination_write(void *context, struct span bytes);

/** Ends the trace. A pipe is closed, but a file stays locked. */
MUST_CHECK struct error *destination_finish(struct destination *destination);

/** Succeeds only if the finished trace is now where it was to go. Else says where it is. */
MUST_CHECK struct error *destination_confirm(struct destination *destination);

void destination_deinit(struct destination *destination);
