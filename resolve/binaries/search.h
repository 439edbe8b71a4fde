/**
 * @file
 * Where binaries and debug files are sought, and what a file must be to be accepted.
 *
 * A search tries one place after another, and every step does nothing once a file is found.
 */
#pragma once

#include "format/names.h"
#include "resolve/binaries/binary.h"
#include "resolve/binaries/container_file.h"

enum search_goal {
	SEARCH_CODE,
	SEARCH_DEBUG,
	SEARCH_RELATED,
};

struct search {
	enum search_goal goal;
	const struct binary *binary;
	struct build_id build_id;     // that the file must have, unless it is empty
	const struct elf_image *code; // SEARCH_DEBUG: the binary's image, or NULL
	const struct member_query
		*member; // if set, each file is a container, and this is sought in it

	struct elf_image *found; // the caller's
	enum name_quality fault; // why nothing was found: the most telling cause that was met
	char **rejection; // if set, gets the first file that was there but of no use, and why
	int *found_fd;	  // if set, gets the descriptor of what was found, for the caller to close
};

/** A descriptor for the file at a path under --symfs, or -1. */
int search_open_in_symfs(const struct binary_search *places, const char *path);

/** Tries a file that a living process led us to. Closes the descriptor, which may be -1. */
void search_descriptor(struct search *search, int fd);

/** Tries the usual places for a debug file in a root, which may be AT_FDCWD for ours. */
void search_debug_in_root(struct search *search, int root);

/* Each of these tries every place for its goal. */
void search_code(struct search *search);
void search_debug(struct search *search);
void search_related(struct search *search, const char *path);
