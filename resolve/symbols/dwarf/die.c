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

bool die_follow(Dwarf_Die *die, unsigned reference)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;
	if (!dwarf_attr(die, reference, &attribute))
		return false;
	// libdw 0.188 looks in the shared file only for the GNU form, whose encoding is the same.
	if (attribute.form == DW_FORM_ref_sup4)
		attribute.form = DW_FORM_GNU_ref_alt;
	if (attribute.form == DW_FORM_ref_sup8 || !dwarf_formref_die(&attribute, &target))
		return false;
	*die = target;
	return true;
}
