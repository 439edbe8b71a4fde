/**
 * @file
 * The calls that were inlined into one function, and the innermost of them at each address.
 * Where DW_AT_sibling lets a call's child DIEs be skipped, they are read only when an address falls
 * in that call.
 */
#pragma once

#include "format/names.h"
#include "resolve/symbols/dwarf/unit.h"

struct inline_call {
	void *die;
	uint32_t parent; // an id, or 0
	uint32_t depth;	 // from 1
	bool is_closed;	 // the calls in it are not in the same extents
	uint32_t inner;	 // an index in `extents`, once it has been opened
	enum {
		CALL_UNCHECKED,
		CALL_REAL,
		CALL_PART_OF_CALLER
	} kind;
	const struct source *site; // for the tree's user to remember
};

/** Set the first three members and zero the rest. */
struct inline_tree {
	struct unit_set *units;
	struct unit *unit;
	Dwarf_Die function;
	VECTOR(struct inline_call) calls; // by id - 1; their depth is less than MAX_INLINE_DEPTH
	VECTOR(struct range_map) extents; // one for each walk; the first is the function's
};

void inline_tree_deinit(struct inline_tree *tree);

/** The id of the innermost call at an address, or 0. Then follow inline_tree_caller(). */
uint32_t inline_tree_find(struct inline_tree *tree, uint64_t address);

/** The id of the call that a call is in, or 0 for the function itself. */
uint32_t inline_tree_caller(struct inline_tree *tree, uint32_t id);

/** A call's DIE, or for 0 the function's. */
Dwarf_Die inline_tree_entry(const struct inline_tree *tree, uint32_t id);
