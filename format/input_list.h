/**
 * @file
 * Turns the paths that a user gives into inputs. A folder stands for its .xtr files, and the pieces
 * of one recording are one input, whether they are in a folder or are named one by one.
 */
#pragma once

#include "format/input.h"

/** A zeroed list is empty. */
struct input_list {
	VECTOR(struct listed_input {
		const char *name;			// its path, unless it has pieces
		piece_list pieces;			// or none
		const char *folder;			// that it was found in, or NULL
		struct piece_name save;			// of what a flight recorder saved, or zero
		uint64_t first_sample_time, seen_until; // as in struct input
	}) all;
	struct arena arena;
};

/** Opens no file. The paths must outlive the list, which is to be released even on failure. */
MUST_CHECK struct error *input_list_init(struct input_list *list, char *const *paths, size_t count);
void input_list_deinit(struct input_list *list);

/** The list must outlive the input. */
MUST_CHECK struct error *input_open_listed(struct input *input, const struct listed_input *listed);
