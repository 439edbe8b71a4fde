#include "resolve/symbols/dwarf/unit.h"

/*
 * Entries may share a list of ranges, so a small file could ask for the product of their numbers.
 * Real ones have a few for each entry.
 */
enum {
	FREE_RANGES = 1 << 23,
	RANGES_PER_ENTRY = 32,
};

void unit_set_add_ranges(struct unit_set *set, Dwarf_Die *die, uint64_t base_address,
			 struct range_map *map, uint32_t id)
{
	set->ranges_allowed += RANGES_PER_ENTRY;
	Dwarf_Addr base = 0, start, end;
	ptrdiff_t next = 0;
	for (; set->ranges_read < FREE_RANGES + set->ranges_allowed &&
	       (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;
	     set->ranges_read++) {
		// libdw gives 1 for a single range. A list without a base counts from the unit's.
		uint64_t shift = next != 1 && !base ? base_address : 0;
		if (start + shift >= set->code_start)
			range_map_add(map, start + shift, end + shift, id);
	}
	if (next < 0)
		set->range_error = dwarf_errmsg(-1);
}

static bool is_scope(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
	       tag == DW_TAG_interface_type;
}

/* Adds the entries under that with the id `outer`, or under the unit's root for 0. */
static void walk_scope(struct unit_set *set, struct unit *unit, Dwarf_Die root, uint32_t outer)
{
	struct die_walk walk = die_walk_start(&unit->skimmer, root);
	AUTO_VECTOR(uint32_t) scopes = { 0 }; // by depth
	vector_push(&scopes, outer);
	for (bool descend = true; die_walk_next(&walk, descend);) {
		int tag = walk.layout.tag;
		descend = is_scope(tag) || tag == DW_TAG_lexical_block;
		if (!descend)
			continue;
		uint32_t scope = *vector_at(&scopes, walk.depth - 1);
		if (tag != DW_TAG_lexical_block) {
			descend = outer || tag == DW_TAG_namespace || tag == DW_TAG_module ||
				  !die_walk_can_jump(&walk);
			vector_push(&unit->entries,
				    (struct unit_entry){ walk.die.addr, scope, !descend });
			scope = unit->entries.count;
		}
		*vector_at(&scopes, walk.depth) = scope;
		if (tag == DW_TAG_subprogram && walk.layout.has_code)
			unit_set_add_ranges(set, &walk.die, unit->base_address,
					    outer ? &unit->inner_functions : &unit->functions,
					    scope);
	}
}

static bool entry_of(const struct unit *unit, uint32_t id, Dwarf_Die *die)
{
	if (id)
		*die = die_at(unit->handle, unit->entries.items[id - 1].die);
	return id;
}

static void open_entry(struct unit_set *set, struct unit *unit, uint32_t id)
{
	Dwarf_Die die;
	if (!entry_of(unit, id, &die) || !unit->entries.items[id - 1].is_closed)
		return;
	size_t first = unit->entries.count;
	walk_scope(set, unit, die, id);
	struct unit_entry *entry = &unit->entries.items[id - 1];
	entry->is_closed = false;
	entry->inner_first = first;
	entry->inner_count = unit->entries.count - first;
}

struct unit *unit_set_get(struct unit_set *set, Dwarf_CU *handle, uint64_t base_address)
{
	uint32_t *id = hash_map_slot(&set->ids, (uintptr_t)handle, 0);
	if (!*id) {
		struct unit *unit = NEW(struct unit);
		*unit = (struct unit){ handle, base_address };
		Dwarf_Die root;
		if (skimmer_init(&unit->skimmer, handle, &root))
			walk_scope(set, unit, root, 0);
		unit->outer_count = unit->entries.count;
		range_map_finish(&unit->functions);
		vector_push(&set->units, unit);
		*id = set->units.count;
	}
	return set->units.items[*id - 1];
}

void unit_set_deinit(struct unit_set *set)
{
	vector_for_each(unit, &set->units) {
		vector_deinit(&(*unit)->entries);
		range_map_deinit(&(*unit)->functions);
		range_map_deinit(&(*unit)->inner_functions);
		skimmer_deinit(&(*unit)->skimmer);
		free(*unit);
	}
	vector_deinit(&set->units);
	hash_map_deinit(&set->ids);
}

bool unit_find_function(struct unit_set *set, struct unit *unit, uint64_t address,
			Dwarf_Die *function)
{
	if (entry_of(unit, range_map_find(&unit->functions, address), function))
		return true;
	// Functions are defined at any depth: a lambda's is in a class, in a block, in a function.
	if (!unit->is_all_open) {
		unit->is_all_open = true;
		for (uint32_t id = 1; id <= unit->outer_count; id++)
			open_entry(set, unit, id);
		range_map_finish(&unit->inner_functions);
	}
	return entry_of(unit, range_map_find(&unit->inner_functions, address), function);
}

/* The id of the last of these entries that is not beyond `die`, or 0. */
static uint32_t last_until(const struct unit *unit, size_t first, size_t count, const void *die)
{
	size_t found = BISECT(unit->entries.items + first, count, entry, entry->die <= die);
	return found ? first + found : 0;
}

bool unit_find_scope(struct unit_set *set, const Dwarf_Die *die, Dwarf_Die *scope)
{
	struct unit *unit = unit_set_get(set, die->cu, 0);
	uint32_t id = last_until(unit, 0, unit->outer_count, die->addr);
	if (id && unit->entries.items[id - 1].die != die->addr) {
		open_entry(set, unit, id);
		const struct unit_entry *outer = &unit->entries.items[id - 1];
		id = last_until(unit, outer->inner_first, outer->inner_count, die->addr);
	}
	return id && unit->entries.items[id - 1].die == die->addr &&
	       entry_of(unit, unit->entries.items[id - 1].parent, scope);
}
