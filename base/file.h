/**
 * @file
 * Whole reads and writes on descriptors, and opening paths that cannot be trusted.
 */
#pragma once

#include <errno.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"

static inline void file_close_at(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define AUTO_CLOSE CLEANUP(file_close_at)

/**
 * Opens `path` for reading only if it leads to a regular file: a FIFO or a device is never opened.
 * `flags` may be O_NOFOLLOW. Returns -1 with errno set, to EINVAL for another kind of file.
 */
int file_open_regular(int directory_fd, const char *path, int flags);

/** The same for a descriptor opened with O_PATH, which stays the caller's. It needs /proc. */
int file_reopen_regular(int path_fd);

/** The path of a name in a folder. The caller frees it. */
char *file_path_in(const char *folder, const char *name);

/** Whether the path, which is not followed if it is a link, names the open file. */
bool file_has_name(int fd, const char *path);

/**
 * Marks a file as being written, until its descriptor and all copies of that are closed. Returns
 * false only if it has another writer's lock.
 */
bool file_lock(int fd);
bool file_is_locked(const char *path);

/* These return false with errno set. */
MUST_CHECK bool file_write_all(int fd, const void *data, size_t size);
MUST_CHECK bool file_read_all(int fd, struct buffer *out);

/** The text of a small file without its trailing white space, or NULL with errno set. */
char *file_read_text(const char *path_format, ...) PRINTF(1);

/** TMPDIR, or /tmp. */
const char *file_scratch_folder(void);

/** A file with no name in that folder, which vanishes when it is closed. */
MUST_CHECK struct error *file_open_scratch(int *fd);
