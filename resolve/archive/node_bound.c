#include "resolve/archive/node_bound.h"

#include "format/stack_limit.h"

enum {
	PATH_BITS = 17
};

static size_t count_new_frames(struct node_bound *bound, const chain_steps *steps, uint64_t context)
{
	bound->paths = bound->paths ?: NEW_ARRAY(uint64_t, BIT(PATH_BITS));
	vector_reserve(&bound->hashes, steps->count);
	uint64_t *hashes = bound->hashes.items;
	struct hash_key key = { context };
	for (size_t i = steps->count; i--;) {
		key = hash_key_with(key, steps->items[i].address);
		hashes[i] = key.wide;
	}
	size_t count = 0;
	for (; count < steps->count; count++) {
		uint64_t *known = &bound->paths[hashes[count] >> (64 - PATH_BITS)];
		if (*known == hashes[count])
			break;
		*known = hashes[count];
	}
	return count;
}

void node_bound_add_stack(struct node_bound *bound, const chain_steps *steps, uint64_t context,
			  uint64_t file_size)
{
	bool is_far = bound->count < stack_limit_most_nodes(file_size) / 2;
	size_t count = is_far ? steps->count : count_new_frames(bound, steps, context);
	bound->count += count + (count == steps->count); // a truncated stack has a root of its own
}

void node_bound_deinit(struct node_bound *bound)
{
	free(bound->paths);
	vector_deinit(&bound->hashes);
}
