#include "profile/model/stack_ends.h"

void stack_ends_count(struct stack_ends *ends, uint32_t stack_id, enum chain_end end)
{
	if (likely(!chain_is_truncated(end))) {
		ends->whole[end]++;
		return;
	}
	uint32_t *id = hash_map_slot(&ends->cut_ids, stack_id, end);
	if (!*id) {
		vector_push(&ends->cuts, (struct cut_stack){ stack_id, end });
		*id = ends->cuts.count;
	}
	ends->cuts.items[*id - 1].samples++;
}

void stack_ends_finish(struct stack_ends *ends, struct profile *profile, uint32_t trace_id)
{
	for (enum chain_end end = 0; end < CHAIN_FIRST_TRUNCATED; end++)
		if (ends->whole[end])
			vector_push(&profile->stack_ends,
				    (struct stack_end_row){ trace_id, 0, end, ends->whole[end] });

	AUTO_HASH_MAP row_ids = { 0 };
	vector_for_each(cut, &ends->cuts) {
		const struct stack_row *node = &profile->stacks.items[cut->stack_id];
		while (node->depth > 1)
			node = &profile->stacks.items[node->parent_id];
		uint32_t dso_id = profile->frames.items[node->frame_id].dso_id;
		uint32_t *id = hash_map_slot(&row_ids, dso_id, cut->reason);
		if (!*id) {
			*id = profile->stack_ends.count;
			vector_push(&profile->stack_ends,
				    (struct stack_end_row){ trace_id, dso_id, cut->reason });
		}
		profile->stack_ends.items[*id].samples += cut->samples;
	}
	hash_map_deinit(&ends->cut_ids);
	vector_deinit(&ends->cuts);
}
