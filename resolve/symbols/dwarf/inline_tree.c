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

Dwarf_Die inline_tree_entry(const struct inline_tree *tree, uint32_t id)
{
	return id ? die_at(tree->function.cu, tree->calls.items[id - 1].die) : tree->function;
}

/* Adds the calls in the one with the id `outer`, and returns the index of their extents. */
static uint32_t read_calls(struct inline_tree *tree, uint32_t outer)
{
	struct die_walk walk = die_walk_start(&tree->unit->skimmer, inline_tree_entry(tree, outer));
	struct range_map extents = { 0 };
	AUTO_VECTOR(uint32_t) parents = { 0 }; // by depth in the walk
	vector_push(&parents, outer);
	for (bool descend = true; die_walk_next(&walk, descend);) {
		bool is_call = walk.layout.tag == DW_TAG_inlined_subroutine;
		descend = is_call || is_block(walk.layout.tag);
		if (!descend)
			continue;
		uint32_t id = *vector_at(&parents, walk.depth - 1);
		if (is_call) {
			uint32_t depth = id ? tree->calls.items[id - 1].depth + 1 : 1;
			descend = depth + 1 < MAX_INLINE_DEPTH;
			bool is_closed = descend && die_walk_can_jump(&walk);
			descend &= !is_closed;
			vector_push(&tree->calls,
				    (struct inline_call){ walk.die.addr, id, depth, is_closed });
			id = tree->calls.count;
			unit_set_add_ranges(tree->units, &walk.die, tree->unit->base_address,
					    &extents, id);
		}
		*vector_at(&parents, walk.depth) = id;
	}
	range_map_finish(&extents);
	vector_push(&tree->extents, extents);
	return tree->extents.count - 1;
}

/* The call, or else the nearest around it that is no mere part of its caller. */
static uint32_t real_call(struct inline_tree *tree, uint32_t id)
{
	for (struct inline_call *call; id; id = call->parent) {
		call = &tree->calls.items[id - 1];
		Dwarf_Die die = inline_tree_entry(tree, id);
		if (call->kind == CALL_UNCHECKED)
			call->kind = is_part_of_caller(&die, inline_tree_entry(tree, call->parent))
					     ? CALL_PART_OF_CALLER
					     : CALL_REAL;
		if (call->kind == CALL_REAL)
			break;
	}
	return id;
}

uint32_t inline_tree_find(struct inline_tree *tree, uint64_t address)
{
	if (!tree->extents.count)
		read_calls(tree, 0);
	uint32_t id = 0;
	for (uint32_t index = 0, found;
	     (found = range_map_find(&tree->extents.items[index], address));) {
		id = found;
		if (!tree->calls.items[id - 1].is_closed)
			break;
		index = tree->calls.items[id - 1].inner ?: read_calls(tree, id);
		tree->calls.items[id - 1].inner = index;
	}
	return real_call(tree, id);
}

uint32_t inline_tree_caller(struct inline_tree *tree, uint32_t id)
{
	return real_call(tree, tree->calls.items[id - 1].parent);
}

void inline_tree_deinit(struct inline_tree *tree)
{
	vector_deinit(&tree->calls);
	vector_for_each(extents, &tree->extents)
		range_map_deinit(extents);
	vector_deinit(&tree->extents);
}
