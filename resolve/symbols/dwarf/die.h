/**
 * @file
 * Reads the attributes of DIEs (DWARF's debugging information entries). Only this module fills in
 * or alters libdw's structures.
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/compiler.h"

/** As dwarf_die_addr_die(), without its search for the unit, which is known. */
static inline Dwarf_Die die_at(Dwarf_CU *unit, const void *address)
{
	return (Dwarf_Die){ .addr = (void *)address, .cu = unit };
}

/** Replaces the DIE by the one to which its attribute refers, if there is one. */
bool die_follow(Dwarf_Die *die, unsigned reference);

/** The DIE's own attribute, or NULL. */
static inline const char *die_text(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/** The DIE's own attribute, or `otherwise`. */
static inline uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? otherwise : value;
}
