/**
 * @file
 * A file as read-only memory. The mapping keeps the file alive without using a descriptor.
 *
 * Someone may shorten a file while it is mapped. In a program that has called
 * mapped_file_guard(), the missing part then reads as zeros and mapped_file_was_cut() says so.
 * All functions are thread-safe.
 */
#pragma once

#include "base/error.h"

struct mapped_file {
	struct span bytes;
	struct mapped_region *region;
};

/** Maps a regular file whole. The descriptor stays the caller's. */
MUST_CHECK struct error *mapped_file_init(struct mapped_file *file, int fd);

/** The same for as much of a part as the file has. The offset is a multiple of the page size. */
MUST_CHECK struct error *mapped_file_init_part(struct mapped_file *file, int fd, uint64_t offset,
					       uint64_t size);

/** Reads a pipe to its end into a scratch file, after `head`, which was read from it already. */
MUST_CHECK struct error *mapped_file_init_spooling(struct mapped_file *file, struct span head,
						   int fd);

void mapped_file_deinit(struct mapped_file *file);

/** Puts a scratch file's copy of the bytes at their address. Other threads may be reading them. */
MUST_CHECK struct error *mapped_file_detach(const struct mapped_file *file);

/** Drops the pages of a part from our resident set. It can still be read again. */
void mapped_file_release(const struct mapped_file *file, size_t offset, size_t size);

bool mapped_file_was_cut(const struct mapped_file *file);

/** Installs the process's SIGBUS handler. */
void mapped_file_guard(void);
