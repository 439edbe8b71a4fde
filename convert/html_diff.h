/**
 * @file
 * The differential page: two call trees, matched by the names of functions and binaries.
 *
 * Everything is borrowed. Text is valid UTF-8.
 */
#pragma once

#include "base/stream.h"
#include "base/vector.h"

struct diff_node {
	uint32_t parent;    // its position in the list, from 1; 0 for an outermost function
	const char *name;   // never NULL
	const char *binary; // or NULL
	uint64_t self_samples, self_period;
};

struct diff_side {
	const char *name;		// of its input
	VECTOR(struct diff_node) nodes; // a parent comes before its children
};

struct html_diff {
	struct diff_side before, after;
	const char *event;
	const char *unit;	      // of its periods, as in the events table
	bool is_exact;		      // every occurrence was recorded, so no change is noise
	VECTOR(const char *) caveats; // sentences on losses and damage
};

/** Writes the whole page to `out`, which the caller finishes. */
MUST_CHECK struct error *html_diff_write(const struct html_diff *diff, struct stream *out);
