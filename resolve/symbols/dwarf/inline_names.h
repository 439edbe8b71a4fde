/**
 * @file
 * The names of inlined functions, spelt as their symbols would be. One thread at a time.
 */
#pragma once

#include "format/names.h"
#include "resolve/symbols/dwarf/unit.h"

/** A zeroed one is empty. */
struct inline_names {
	struct hash_map ids;	     // by the DIE of the abstract origin
	struct hash_map linkage_ids; // by the address of the text, which units usually share
	VECTOR(struct source) names;
	struct arena arena;
};

/** A source with only the two names of a function or an inlined call. Both are NULL if unknown. */
struct source inline_names_get(struct inline_names *names, struct unit_set *units, Dwarf_Die die);

void inline_names_deinit(struct inline_names *names);
