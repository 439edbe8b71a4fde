/**
 * @file
 * An upper bound on the nodes of the call tree that a reader will build from the samples.
 *
 * Far from the limit, every frame of a new stack counts, which costs nothing. Nearer to it, only
 * those count that are not on a path in a cache. The cache forgets, so the bound is never too low.
 * A zeroed one is at the start.
 */
#pragma once

#include "resolve/tasks/chain_steps.h"

struct node_bound {
	uint64_t count;
	uint64_t *paths;	 // hashes of paths from the root, by their top bits; or NULL
	VECTOR(uint64_t) hashes; // scratch
};

/** A deriver may add a node for any sample, such as a system call or a timed function. */
static inline void node_bound_add_sample(struct node_bound *bound)
{
	bound->count++;
}

/** Equal addresses must mean the same wherever `context` is equal. */
void node_bound_add_stack(struct node_bound *bound, const chain_steps *steps, uint64_t context,
			  uint64_t file_size);

void node_bound_deinit(struct node_bound *bound);
