#include "profile/model/call_tree.h"

struct tree_builder {
	struct call_tree *tree;
	const struct profile *profile;
	bool by_line;
	struct hash_map function_ids, node_ids;
	uint32_t *function_of_frame;
	VECTOR(uint32_t) path;
};

static uint32_t function_of(struct tree_builder *b, uint32_t frame_id)
{
	if (b->function_of_frame[frame_id])
		return b->function_of_frame[frame_id];
	const struct frame_row *frame = &b->profile->frames.items[frame_id];
	struct hash_key key = { (uint64_t)frame->dso_id << 1 | (frame->in_kernel && !b->by_line),
				frame->symbol_id };
	if (b->by_line)
		key = hash_key_with(hash_key_with(key, (uintptr_t)frame->file), frame->line);
	uint32_t *id = hash_map_slot(&b->function_ids, key.wide, key.narrow);
	if (!*id) {
		*id = b->tree->functions.count;
		vector_push(&b->tree->functions,
			    (struct call_function){ frame->dso_id, frame->symbol_id,
						    frame->in_kernel, frame->is_truncated,
						    frame_id });
	}
	return b->function_of_frame[frame_id] = *id;
}

static void merge_stack(struct tree_builder *b, uint32_t stack_id)
{
	struct call_tree *tree = b->tree;
	const struct stack_row *stacks = b->profile->stacks.items;
	for (; stack_id && !tree->node_of_stack[stack_id]; stack_id = stacks[stack_id].parent_id)
		vector_push(&b->path, stack_id);
	for (uint32_t node = tree->node_of_stack[stack_id]; b->path.count;) {
		stack_id = b->path.items[--b->path.count];
		uint32_t function = function_of(b, stacks[stack_id].frame_id);
		uint32_t unmerged = 0;
		uint32_t *id = b->by_line ? &unmerged : hash_map_slot(&b->node_ids, node, function);
		if (!*id) {
			*id = tree->nodes.count;
			vector_push(&tree->nodes, (struct call_node){ node, function });
		}
		node = tree->node_of_stack[stack_id] = *id;
	}
}

/** Walks the tree depth first, counting how often each function and binary is on the path. */
static void mark_reentries(struct call_tree *tree, size_t dso_count)
{
	struct call_node *nodes = tree->nodes.items;
	AUTO_FREE uint32_t *next_child = NEW_ARRAY(uint32_t, tree->nodes.count);
	AUTO_FREE uint32_t *sibling = NEW_ARRAY(uint32_t, tree->nodes.count);
	AUTO_FREE uint32_t *on_path = NEW_ARRAY(uint32_t, tree->functions.count);
	AUTO_FREE uint32_t *dso_on_path = NEW_ARRAY(uint32_t, dso_count);
	const struct call_function *functions = tree->functions.items;
	for (uint32_t id = 1; id < tree->nodes.count; id++) {
		sibling[id] = next_child[nodes[id].parent_id];
		next_child[nodes[id].parent_id] = id;
	}
	for (uint32_t id = 0; id || next_child[0];) {
		uint32_t child = next_child[id];
		if (child) {
			next_child[id] = sibling[child];
			nodes[child].reentered = on_path[nodes[child].function_id]++;
			nodes[child].reentered_dso =
				dso_on_path[functions[nodes[child].function_id].dso_id]++;
			id = child;
		} else {
			on_path[nodes[id].function_id]--;
			dso_on_path[functions[nodes[id].function_id].dso_id]--;
			id = nodes[id].parent_id;
		}
	}
}

static void build(struct call_tree *tree, const struct profile *profile, bool by_line)
{
	*tree = (struct call_tree){ .node_of_stack = NEW_ARRAY(uint32_t, profile->stacks.count) };
	vector_at(&tree->functions, 0);
	vector_at(&tree->nodes, 0);
	struct tree_builder b = { tree, profile, by_line,
				  .function_of_frame = NEW_ARRAY(uint32_t, profile->frames.count) };
	vector_for_each(total, &profile->stack_totals)
		merge_stack(&b, total->stack_id);
	hash_map_deinit(&b.function_ids);
	hash_map_deinit(&b.node_ids);
	free(b.function_of_frame);
	vector_deinit(&b.path);
	mark_reentries(tree, profile->dsos.count);
}

void call_tree_init(struct call_tree *tree, const struct profile *profile)
{
	build(tree, profile, false);
}

void call_tree_init_by_line(struct call_tree *tree, const struct profile *profile)
{
	build(tree, profile, true);
}

void call_tree_deinit(struct call_tree *tree)
{
	vector_deinit(&tree->functions);
	vector_deinit(&tree->nodes);
	free(TAKE(tree->node_of_stack));
}

void call_function_add_label(struct buffer *out, const struct profile *profile, uint32_t dso_id,
			     uint32_t symbol_id)
{
	const char *file = dso_id ? profile->dsos.items[dso_id].name : "unknown";
	if (symbol_id)
		buffer_add_text(out, symbol_label(&profile->symbols.items[symbol_id]));
	else
		buffer_printf(out, *file == '[' ? "%s" : "[%s]", file);
}

void call_sums_init(struct call_sums *sums, const struct call_tree *tree)
{
	*sums = (struct call_sums){ .tree = tree,
				    .index_of = NEW_ARRAY(uint32_t, tree->nodes.count) };
	vector_at(&sums->touched, 0);
}

void call_sums_add(struct call_sums *sums, uint32_t stack_id, struct weight weight)
{
	const struct call_node *nodes = sums->tree->nodes.items;
	uint32_t leaf = sums->tree->node_of_stack[stack_id], known = leaf;
	size_t added = 0;
	for (; known && !sums->index_of[known]; known = nodes[known].parent_id)
		added++;

	// The new nodes are filled in from the last, so that each comes after its parent.
	size_t first = sums->touched.count;
	vector_reserve(&sums->touched, first + added);
	sums->touched.count += added;
	for (uint32_t node = leaf; added--; node = nodes[node].parent_id) {
		sums->index_of[node] = first + added;
		sums->touched.items[first + added] =
			(struct call_sum){ node,
					   added ? first + added - 1 : sums->index_of[known] };
	}
	weight_add(&sums->touched.items[sums->index_of[leaf]].self, weight);
}

void call_sums_finish(struct call_sums *sums)
{
	struct call_sum *touched = sums->touched.items;
	for (size_t i = sums->touched.count; i--;) {
		weight_add(&touched[i].total, touched[i].self);
		if (i)
			weight_add(&touched[touched[i].parent].total, touched[i].total);
	}
}

void call_sums_clear(struct call_sums *sums)
{
	vector_for_each(sum, &sums->touched)
		sums->index_of[sum->node_id] = 0;
	sums->touched.count = 0;
	vector_at(&sums->touched, 0);
}

void call_sums_deinit(struct call_sums *sums)
{
	vector_deinit(&sums->touched);
	free(TAKE(sums->index_of));
}

void total_groups_init(struct total_groups *groups, const struct profile *profile, bool by_comm)
{
	*groups = (struct total_groups){ 0 };
	AUTO_HASH_MAP ids = { 0 };
	groups->next = NEW_ARRAY(uint32_t, profile->stack_totals.count);
	for (uint32_t total_id = 1; total_id < profile->stack_totals.count; total_id++) {
		const struct stack_total *total = &profile->stack_totals.items[total_id];
		uint32_t comm_id = by_comm ? total->comm_id : 0;
		uint32_t *id = hash_map_slot(&ids, comm_id, total->event_id);
		if (!*id) {
			vector_push(&groups->all,
				    (struct total_group){ total->event_id, comm_id, total_id });
			*id = groups->all.count;
		}
		struct total_group *group = &groups->all.items[*id - 1];
		groups->next[group->last] = total_id;
		group->last = total_id;
	}
}

void total_groups_deinit(struct total_groups *groups)
{
	vector_deinit(&groups->all);
	free(TAKE(groups->next));
}

void call_sums_of_group(struct call_sums *sums, const struct profile *profile,
			const struct total_groups *groups, const struct total_group *group)
{
	call_sums_clear(sums);
	for (uint32_t id = group->first; id; id = groups->next[id])
		call_sums_add(sums, profile->stack_totals.items[id].stack_id,
			      profile->stack_totals.items[id].weight);
	call_sums_finish(sums);
}
