/**
 * @file
 * An input file as memory, recognised by its content.
 */
#pragma once

#include <sys/stat.h>

#include "base/arena.h"
#include "base/mapped_file.h"
#include "base/vector.h"
#include "format/piece_name.h"

enum input_kind {
	INPUT_XTR,
	INPUT_PERF_DATA,
	INPUT_DATABASE,
};

/** The files of one recording, in order. */
typedef VECTOR(struct trace_piece {
	const char *path;
	struct piece_name name;
}) piece_list;

struct input {
	const char *name; // as the user gave it, or "standard input"
	enum input_kind kind;
	struct mapped_file file; // for a folder, the file `data` in it
	struct stat status;	 // of that file
	bool is_growing;  // a recorder is writing it into its folder, so it may have no end yet
	int directory_fd; // of a folder that perf recorded into, or -1
	const piece_list *pieces;   // of which `file` is the first; or NULL
	uint64_t seen_until;	    // its records up to this time are in another input too; or 0
	uint64_t first_sample_time; // of the recording, if that is in a piece that was left out; or
				    // 0
};

/** "-" is standard input. Fails, with the cause, on anything that is not one of our kinds. */
MUST_CHECK struct error *input_open(struct input *input, const char *path);

/** The same for a regular file that is open. The descriptor stays the caller's. */
MUST_CHECK struct error *input_open_descriptor(struct input *input, const char *name, int fd);

/** A zeroed structure is fine. */
void input_deinit(struct input *input);
