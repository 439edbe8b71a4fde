/**
 * @file
 * Split DWARF: finds the unit for which a skeleton stands, in its .dwo file or in the binary's .dwp
 * package. A unit is accepted only if its id is the skeleton's. One thread at a time.
 */
#pragma once

#include "resolve/symbols/dwarf/sections.h"

/** Set the first two members, which must outlive it, and zero the rest. */
struct split_units {
	struct binary *binary;
	const struct dwarf_sections *skeletons;
	bool sought_package;
	struct dwarf_sections package;
	VECTOR(struct dwarf_sections) files;
	VECTOR(struct dwarf_view) views;
};

/** NULL if the unit is no skeleton, or its split unit is not to be found. */
Dwarf_CU *split_units_open(struct split_units *split, Dwarf_Die *skeleton);

void split_units_deinit(struct split_units *split);
