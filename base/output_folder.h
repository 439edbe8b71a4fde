/**
 * @file
 * An output of many files in one folder, which appear together or not at all.
 *
 * They are written under numbers in a hidden folder inside the target, where no pattern for the
 * finished files meets them, and which is removed on failure or on a fatal signal. A commit moves
 * the files of an earlier output aside and the new ones in, and undoes that if a move fails. The
 * target is never replaced, so it may be a mount point or hold other files. A process has one such
 * output open at a time, and one thread at a time uses it.
 */
#pragma once

#include <sys/stat.h>

#include "base/cursor.h"
#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(char *) file_names;

struct output_folder {
	const char *name;
	mode_t mode;  // of its files
	bool is_new;  // the target was made for this output
	char *hidden; // its path, or NULL
	int fd, hidden_fd;
	file_names files; // by number
	file_names old;	  // what a commit replaces
};

/** Makes the folder if need be. Files get the permissions in `mode` that the umask allows. */
MUST_CHECK struct error *output_folder_open(struct output_folder *folder, const char *name,
					    mode_t mode);

/** Sets `old` to the files now in the folder whose names `owns` takes for those of an output. */
MUST_CHECK struct error *output_folder_find_old(struct output_folder *folder,
						bool (*owns)(const char *name));

/** Returns the number of a new file, which must be appended to before the commit. */
size_t output_folder_add(struct output_folder *folder, const char *name);

/** No descriptor is kept, so there may be any number of files. */
MUST_CHECK struct error *output_folder_append(struct output_folder *folder, size_t number,
					      struct span bytes);

MUST_CHECK struct error *output_folder_commit(struct output_folder *folder);

/** Discards an output that was not committed. A zeroed structure is fine. */
void output_folder_deinit(struct output_folder *folder);
