#include "resolve/symbols/dwarf/inline_tree.h"

static bool is_block(int tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static Dwarf_Die origin_of(Dwarf_Die die)
{
	die_follow(&die, DW_AT_abstract_origin);
	return die;
}

/* A completing entry leaves out what is the same as in the declaration. */
static uint64_t declared_at(Dwarf_Die origin, unsigned coordinate)
{
	if (!dwarf_hasattr(&origin, coordinate))
		die_follow(&origin, DW_AT_specification);
	return die_number(&origin, coordinate, 0);
}

/*
 * GCC splits a function in two and often inlines one part back into the other. That shows as a call
 * of the function by itself, placed at its own name, where no real recursion can be.
 */
static bool is_part_of_caller(Dwarf_Die *call, Dwarf_Die caller)
{
	Dwarf_Die origin = origin_of(*call);
	return origin.addr == origin_of(caller).addr &&
	       die_number(call, DW_AT_call_line, 0) == declared_at(origin, DW_AT_decl_line) &&
	       die_number(call, DW_AT_call_column, 0) == declared_at(origin, DW_AT_decl_column);
}

void inline_tree_read(struct inline_tree *tree, struct unit_set *units, const struct unit *unit,
		      Dwarf_Die function)
{
	struct die_walk walk = { function };
	AUTO_VECTOR(uint32_t) callers = { 0 }; // by depth in the walk
	for (bool descend = true; die_walk_next(&walk, descend);) {
		descend = walk.tag == DW_TAG_inlined_subroutine || is_block(walk.tag);
		if (!descend)
			continue;
		uint32_t id = *vector_at(&callers, walk.depth - 1);
		Dwarf_Die caller = { .addr = id ? tree->calls.items[id - 1].die : function.addr,
				     .cu = function.cu };
		if (walk.tag == DW_TAG_inlined_subroutine &&
		    !is_part_of_caller(&walk.die, caller)) {
			uint32_t depth = id ? tree->calls.items[id - 1].depth + 1 : 1;
			vector_push(&tree->calls, (struct inline_call){ walk.die.addr, id, depth });
			id = tree->calls.count;
			unit_set_add_ranges(units, &walk.die, unit->base_address, &tree->extents,
					    id);
			descend = depth + 1 < MAX_INLINE_DEPTH;
		}
		*vector_at(&callers, walk.depth) = id;
	}
	range_map_finish(&tree->extents);
}

void inline_tree_deinit(struct inline_tree *tree)
{
	vector_deinit(&tree->calls);
	range_map_deinit(&tree->extents);
}
