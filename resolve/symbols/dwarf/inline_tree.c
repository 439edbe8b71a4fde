#include "resolve/symbols/dwarf/inline_tree.h"

static bool is_block(int tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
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
		if (walk.tag == DW_TAG_inlined_subroutine) {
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
