/**
 * @file
 * An index of one compilation unit: which function has the code at an address, and which scope
 * holds a declaration. One thread at a time.
 *
 * A unit is walked when it is first needed. The child DIEs of types and functions are most of it
 * and seldom matter, so where DW_AT_sibling allows they are skipped until a search needs them.
 */
#pragma once

#include "base/hash_map.h"
#include "resolve/symbols/dwarf/skimmer.h"
#include "resolve/symbols/range_map.h"

struct unit_entry {
	void *die;	 // where it is in memory, so the entries of one walk are in order
	uint32_t parent; // an index + 1, or 0
	bool is_closed;
	uint32_t inner_first, inner_count; // what was found when it was opened
};

struct unit {
	Dwarf_CU *handle;
	uint64_t base_address;		   // that a split unit takes from its skeleton
	VECTOR(struct unit_entry) entries; // functions, types and namespaces
	size_t outer_count;		   // of those, from the first walk
	struct range_map functions, inner_functions;
	bool is_all_open;
	struct skimmer skimmer;
};

/** The units of a binary, from whichever files. Set the first member and zero the rest. */
struct unit_set {
	// Code that the linker discarded keeps its DIEs, with addresses below this one.
	uint64_t code_start;
	uint64_t ranges_read, ranges_allowed;
	const char *range_error; // libdw's, for a list of ranges that it could not read
	struct hash_map ids;
	VECTOR(struct unit *) units;
};

/** `base_address` counts only at the first call for the unit. */
struct unit *unit_set_get(struct unit_set *set, Dwarf_CU *handle, uint64_t base_address);

/** Adds the addresses of a DIE's code to a map. */
void unit_set_add_ranges(struct unit_set *set, Dwarf_Die *die, uint64_t base_address,
			 struct range_map *map, uint32_t id);

void unit_set_deinit(struct unit_set *set);

bool unit_find_function(struct unit_set *set, struct unit *unit, uint64_t address,
			Dwarf_Die *function);

/** The function, type or namespace in which another of these is declared. */
bool unit_find_scope(struct unit_set *set, const Dwarf_Die *die, Dwarf_Die *scope);
