/**
 * @file
 * Turns one trace's binaries and named locations into a profile's dsos, symbols and frames.
 *
 * Dsos and symbols are shared with the traces that were read before. A zeroed maker needs only
 * its first three members.
 */
#pragma once

#include "profile/model/profile.h"
#include "resolve/symbols/namer.h"

struct frame_maker {
	struct profile *profile;
	struct symbolizer *symbolizer;
	bool no_inline;

	VECTOR(struct binary_dso {
		struct binary *binary;
		uint32_t dso_id;
	}) dsos;		  // by binary id
	struct hash_map text_ids; // by the address of the symbolizer's string
};

/** Rows in a profile's frames, innermost first. */
struct frame_range {
	uint32_t first, count;
};

uint32_t frame_maker_dso(struct frame_maker *maker, struct binary *binary);

/** `frame` gives the flags that all the frames share. The location's binary may be NULL. */
struct frame_range frame_maker_add(struct frame_maker *maker, const struct code_location *location,
				   struct frame_row frame, bool without_inlines);

/** The frame that marks a stack as truncated. */
struct frame_range frame_maker_add_truncated(struct frame_maker *maker);

/** A frame that stands for a system call. The name must outlive the maker. */
struct frame_range frame_maker_add_syscall(struct frame_maker *maker, const char *name,
					   uint64_t number);

/** Where lines were not read: finds the files that tell static functions apart, and only those. */
void frame_maker_find_static_files(struct frame_maker *maker, struct symbolizer *with_lines);

/** Puts what naming has learnt into the dsos, and releases the maker. */
void frame_maker_finish(struct frame_maker *maker);
