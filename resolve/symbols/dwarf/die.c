#include "resolve/symbols/dwarf/die.h"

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
