/**
 * @file
 * The calls that were inlined into one function, and the innermost of them at each address.
 */
#pragma once

#include "format/names.h"
#include "resolve/symbols/dwarf/unit.h"

struct inline_call {
	void *die;
	uint32_t caller; // the id of the call that this is in, or 0 for the function itself
	uint32_t depth;	 // from 1
	const struct source *site; // for the tree's user to remember
};

/** A zeroed tree is empty. */
struct inline_tree {
	VECTOR(struct inline_call) calls; // by id - 1; their depth is less than MAX_INLINE_DEPTH
	struct range_map extents;
};

void inline_tree_read(struct inline_tree *tree, struct unit_set *units, const struct unit *unit,
		      Dwarf_Die function);
void inline_tree_deinit(struct inline_tree *tree);
