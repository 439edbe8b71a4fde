/**
 * @file
 * Walks a compilation unit's DIEs without decoding their attributes. One thread at a time.
 *
 * Nearly every DIE is only skipped, which libdw does by looking up its abbreviation and then
 * each attribute's form. Here an abbreviation becomes, once, a few steps of known lengths.
 */
#pragma once

#include "base/cursor.h"
#include "base/hash_map.h"
#include "base/vector.h"
#include "resolve/symbols/dwarf/die.h"

struct entry_layout {
	uint32_t first_step;
	uint16_t tag;
	bool has_children;
	bool has_code; // it has addresses
};

/** A run of fixed-size attributes to skip, and then one that must be decoded. */
struct skim_step {
	uint32_t fixed_size;
	uint8_t field;
};

/** A zeroed one has no entries. */
struct skimmer {
	Dwarf_CU *unit;
	struct span bytes; // from the unit's header on
	bool big_endian;
	uint8_t address_size, offset_size, reference_size;
	bool is_malformed; // a walk ended at an entry that could not be read

	struct entry_layout common[128]; // by code, with a tag of 0 until it is met
	struct hash_map rare_ids;
	VECTOR(struct entry_layout) rare;
	VECTOR(struct skim_step) steps;
};

/** Also gives the unit's root, unless the unit is malformed. */
bool skimmer_init(struct skimmer *skimmer, Dwarf_CU *unit, Dwarf_Die *root);
void skimmer_deinit(struct skimmer *skimmer);

struct die_walk {
	Dwarf_Die die;
	size_t depth; // 0 for the root
	struct entry_layout layout;

	struct skimmer *skimmer;
	struct cursor rest;
	uint32_t sibling; // an offset in the unit, or 0
};

struct die_walk die_walk_start(struct skimmer *skimmer, Dwarf_Die root);

/** Whether the DIE's children can be skipped unread. GCC emits DW_AT_sibling; clang does not. */
bool die_walk_can_jump(const struct die_walk *walk);

/**
 * Steps to the next DIE under the root, in file order, skipping the children of this one
 * unless `descend` is set. No DIE is read twice, however deep the tree.
 */
bool die_walk_next(struct die_walk *walk, bool descend);
