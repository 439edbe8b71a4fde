/**
 * @file
 * Finds an ELF file that is stored whole inside another file, from where a loader can map it.
 *
 * A member of a zip or tar file has the name that it is listed under. Any other is found by its
 * ELF header, and is named for its offset, as `0x3000`.
 */
#pragma once

#include "resolve/binaries/elf_image.h"

/** Between the path of a container file and a member's name, as simpleperf and Java write it. */
#define MEMBER_SEPARATOR "!/"

struct member_query {
	const char *name; // or NULL for the member that has code in this part of the file:
	uint64_t start, size;
};

/** ERR_CORRUPT if there is no such member. The image's path is `path!/name`. */
MUST_CHECK struct error *container_file_open_member(int fd, const char *path,
						    const struct member_query *query,
						    struct elf_image **image);
