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
	while (count < MAX_SCOPES && unit_find_scope(units, &at.die, &scope)) {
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

static uint32_t add_names(struct inline_names *names, const char *name, const char *linkage_name)
{
	vector_push(&names->names, (struct source){ name, linkage_name });
	return names->names.count;
}

static uint32_t demangled(struct inline_names *names, const char *linkage_name)
{
	uint32_t *id = hash_map_slot(&names->linkage_ids, (uintptr_t)linkage_name, 0);
	if (!*id) {
		struct function function;
		demangle_function(&names->arena, linkage_name, &function);
		*id = add_names(names, function.name, function.linkage_name);
	}
	return *id;
}

static uint32_t name_function(struct inline_names *names, struct unit_set *units, Dwarf_Die die)
{
	struct declaration declaration = declaration_of(die);
	uint32_t id = declaration.linkage_name ? demangled(names, declaration.linkage_name) : 0;
	// In C a linkage name is an internal alias, such as `__GI_strlen`.
	if ((!id || !names->names.items[id - 1].linkage_name) && declaration.name &&
	    *declaration.name)
		return add_names(names, qualified_name(&names->arena, units, declaration), NULL);
	return id ?: add_names(names, NULL, NULL);
}

struct source inline_names_get(struct inline_names *names, struct unit_set *units, Dwarf_Die die)
{
	Dwarf_Die origin = die;
	die_follow(&origin, DW_AT_abstract_origin);
	uint32_t *id = hash_map_slot(&names->ids, (uintptr_t)origin.addr, 0);
	if (!*id)
		*id = name_function(names, units, origin);
	return names->names.items[*id - 1];
}

void inline_names_deinit(struct inline_names *names)
{
	hash_map_deinit(&names->ids);
	hash_map_deinit(&names->linkage_ids);
	vector_deinit(&names->names);
	arena_deinit(&names->arena);
}
