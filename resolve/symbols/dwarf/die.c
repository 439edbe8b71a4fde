#include "resolve/symbols/dwarf/die.h"

bool die_walk_next(struct die_walk *walk, bool descend)
{
	Dwarf_Die next = { 0 };
	if (descend && dwarf_child(&walk->die, &next) == 0)
		walk->depth++;
	else if (!walk->depth || dwarf_siblingof(&walk->die, &next) < 0 || !next.addr)
		return false;

	/*
	 * After a last child, libdw points at the null entry that ends the list. The parent's
	 * sibling is just beyond it, and asking the parent would read all its children again.
	 */
	walk->die = (Dwarf_Die){ .addr = next.addr, .cu = walk->die.cu };
	while ((walk->tag = dwarf_tag(&walk->die)) == DW_TAG_invalid) {
		if (!--walk->depth)
			return false;
		walk->die = (Dwarf_Die){ .addr = (char *)walk->die.addr + 1, .cu = walk->die.cu };
	}
	return true;
}
