/**
 * @file
 * Walking DWARF's tree of entries, and reading their attributes.
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/compiler.h"

/** Starts as `{ root }`, at depth 0. */
struct die_walk {
	Dwarf_Die die;
	size_t depth;
	int tag;
};

/**
 * Steps to the next entry under the root, in file order, passing over the children of this one
 * unless `descend` is set. No entry is read twice, however deep the tree.
 */
bool die_walk_next(struct die_walk *walk, bool descend);

/** Replaces the entry by that to which its attribute refers, if there is one. */
bool die_follow(Dwarf_Die *die, unsigned reference);

/** The entry's own attribute, or NULL. */
static inline const char *die_text(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/** The entry's own attribute, or `otherwise`. */
static inline uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? otherwise : value;
}
