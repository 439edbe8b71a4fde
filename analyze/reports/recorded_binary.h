/**
 * @file
 * The files of a binary that a profile names, if that very build is at hand.
 */
#pragma once

#include "resolve/binaries/binary_file.h"

struct recorded_binary {
	struct trace_info info;
	struct binary_set *set;
	struct binary *binary;
};

/** `build_id` is in hex. The structure must not move. Files are sought when they are asked for. */
void recorded_binary_init(struct recorded_binary *recorded, const char *path, const char *build_id,
			  const struct binary_search *search);
void recorded_binary_deinit(struct recorded_binary *recorded);
