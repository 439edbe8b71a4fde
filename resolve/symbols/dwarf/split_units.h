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
	VECTOR(struct dwarf_view) views;
};

/** Leaves `*unit` alone on failure, and if `skeleton` is the root of an ordinary unit. */
MUST_CHECK struct error *split_units_open(struct split_units *split, Dwarf_Die *skeleton,
					  Dwarf_CU **unit);

void split_units_deinit(struct split_units *split);
