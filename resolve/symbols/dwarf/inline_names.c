#include "resolve/symbols/dwarf/inline_names.h"

#include "base/buffer.h"
#include "base/text.h"
#include "resolve/symbols/demangle.h"

/* References may form a loop. */
enum {
	MAX_REFERENCES = 16,
	MAX_SCOPES = 64,
};

/* What an entry and those that it completes say together. */
struct declaration {
	Dwarf_Die die; // the first in the source, which stands in its scope
	const char *name, *linkage_name;
};

static struct declaration declaration_of(Dwarf_Die die)
{
	struct declaration found = { die };
	for (unsigned i = 0; i < MAX_REFERENCES; i++) {
		if (!found.name)
			found.name = die_text(&found.die, DW_AT_name);
		if (!found.linkage_name)
			found.linkage_name =
				die_text(&found.die, DW_AT_linkage_name)
					?: die_text(&found.die, DW_AT_MIPS_linkage_name);
		if (!die_follow(&found.die, DW_AT_abstract_origin) &&
		    !die_follow(&found.die, DW_AT_specification) &&
		    !die_follow(&found.die, DW_AT_signature))
			break;
	}
	return found;
}

static const char *name_of_unnamed(int tag, const char *member)
{
	if (tag == DW_TAG_namespace)
		return "(anonymous namespace)";
	return text_starts_with(member, "operator()") ? "{lambda}" : "{unnamed type}";
}

/* GCC gives no linkage name to a function that other units cannot call. */
static const char *qualified_name(struct arena *arena, struct unit_set *units,
				  struct declaration at)
{
	const char *parts[MAX_SCOPES] = { at.name };
	size_t count = 1;
	Dwarf_Die scope;
	while (count < MAX_SCOPES &&
	       unit_find_scope(unit_set_get(units, at.die.cu, 0), &at.die, &scope)) {
		at = declaration_of(scope);
		const char *whole = at.linkage_name ? demangle(arena, at.linkage_name) : NULL;
		const char *part = whole ?: at.name;
		parts[count] = part ?: name_of_unnamed(dwarf_tag(&scope), parts[count - 1]);
		count++;
		if (whole)
			break;
	}
	AUTO_BUFFER name = { 0 };
	while (count--)
		buffer_printf(&name, "%.*s%s", MAX_NAME_SIZE, parts[count], count ? "::" : "");
	return name_copy(arena, buffer_text(&name), name.size);
}

static struct source name_function(struct arena *arena, struct unit_set *units, Dwarf_Die die)
{
	struct declaration declaration = declaration_of(die);
	struct function function = { 0 };
	if (declaration.linkage_name)
		demangle_function(arena, declaration.linkage_name, &function);
	// In C a linkage name is an internal alias, such as `__GI_strlen`.
	if (!function.linkage_name && declaration.name && *declaration.name)
		function.name = qualified_name(arena, units, declaration);
	return (struct source){ function.name, function.linkage_name };
}

struct source inline_names_get(struct inline_names *names, struct unit_set *units, Dwarf_Die die)
{
	Dwarf_Die origin = die;
	die_follow(&origin, DW_AT_abstract_origin);
	uint32_t *id = hash_map_slot(&names->ids, (uintptr_t)origin.addr, 0);
	if (!*id) {
		vector_push(&names->names, name_function(&names->arena, units, origin));
		*id = names->names.count;
	}
	return names->names.items[*id - 1];
}

void inline_names_deinit(struct inline_names *names)
{
	hash_map_deinit(&names->ids);
	vector_deinit(&names->names);
	arena_deinit(&names->arena);
}
