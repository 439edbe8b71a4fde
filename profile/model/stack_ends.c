#include "profile/model/stack_ends.h"

/** The binary of the frame just under `[truncated]`. `known` saves the walk for nodes that were
 * passed. */
static uint32_t outermost_dso(const struct profile *profile, uint32_t stack_id,
			      struct hash_map *known)
{
	const struct stack_row *stacks = profile->stacks.items;
	uint32_t id = stack_id, top = 0;
	while (stacks[id].depth > 1 && !(top = hash_map_get(known, id, 0)))
		id = stacks[id].parent_id;
	top = top ?: id;
	for (; stack_id != id; stack_id = stacks[stack_id].parent_id)
		hash_map_set(known, stack_id, 0, top);
	return profile->frames.items[stacks[top].frame_id].dso_id;
}

static int compare_ends(const void *left, const void *right)
{
	const struct stack_end_row *a = left, *b = right;
	return COMPARE(a->trace_id, b->trace_id) ?: COMPARE(a->reason, b->reason) ?: COMPARE(a->dso_id, b->dso_id);
}

void stack_ends_add(struct profile *profile, size_t first_total)
{
	__auto_type rows = &profile->stack_ends;
	size_t first_row = rows->count;
	AUTO_HASH_MAP row_ids = { 0 };
	AUTO_HASH_MAP outermost = { 0 };
	for (size_t i = first_total; i < profile->stack_totals.count; i++) {
		const struct stack_total *total = &profile->stack_totals.items[i];
		if (total->stack_end == NO_ID)
			continue;
		struct stack_end_row row = { profile->events.items[total->event_id].trace_id,
					     .reason = total->stack_end };
		if (chain_is_truncated(row.reason))
			row.dso_id = outermost_dso(profile, total->stack_id, &outermost);
		uint32_t *id = hash_map_slot(&row_ids, (uint64_t)row.trace_id << 32 | row.dso_id,
					     row.reason);
		if (!*id) {
			*id = rows->count;
			vector_push(rows, row);
		}
		rows->items[*id].samples += total->weight.samples;
	}
	qsort(rows->items + first_row, rows->count - first_row, sizeof(*rows->items), compare_ends);
}
