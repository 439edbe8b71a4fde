/**
 * @file
 * A profile's stacks merged by function, and totals over them.
 *
 * A function is a symbol, or all the unnamed code of one binary. Nodes and functions are indexed by
 * id. Node 0 is the root above all outermost frames, and a parent's id is less than its child's.
 */
#pragma once

#include "base/buffer.h"
#include "profile/model/profile.h"

struct call_function {
	uint32_t dso_id, symbol_id;
	bool in_kernel;
	bool is_truncated;
	uint32_t frame_id; // the first that was met
};

struct call_node {
	uint32_t parent_id, function_id;
	bool reentered;	    // its function is among its callers
	bool reentered_dso; // its binary is
};

struct call_tree {
	VECTOR(struct call_function) functions;
	VECTOR(struct call_node) nodes;
	uint32_t *node_of_stack; // by stack id; 0 for a stack that no total ends in or under
};

/** Merges the stacks that have totals. The profile's names must be whole. */
void call_tree_init(struct call_tree *tree, const struct profile *profile);

/** Here each line of a function counts as a function, and no stacks are merged. */
void call_tree_init_by_line(struct call_tree *tree, const struct profile *profile);

void call_tree_deinit(struct call_tree *tree);

/** The symbol's label, or else `[FILE]` or `[unknown]`. It may hold control characters. */
void call_function_add_label(struct buffer *out, const struct profile *profile, uint32_t dso_id,
			     uint32_t symbol_id);

/** Sums over the nodes that a set of stacks touches, in time that follows their number alone. */
struct call_sums {
	const struct call_tree *tree;
	VECTOR(struct call_sum {
		uint32_t node_id;
		uint32_t parent; // an index here, less than its own
		struct weight self, total;
	}) touched;	    // index 0 is the root
	uint32_t *index_of; // by node id
};

void call_sums_init(struct call_sums *sums, const struct call_tree *tree);
void call_sums_add(struct call_sums *sums, uint32_t stack_id, struct weight weight);

/** Fills in the totals, after the last add. */
void call_sums_finish(struct call_sums *sums);

/** Starts a new set. */
void call_sums_clear(struct call_sums *sums);
void call_sums_deinit(struct call_sums *sums);

/**
 * A profile's stack totals, grouped by event or by event and comm, in order of first appearance.
 */
struct total_groups {
	VECTOR(struct total_group {
		uint32_t event_id;
		uint32_t comm_id;
		uint32_t first;
		uint32_t last;
	}) all;
	uint32_t *next; // by the id of a total: the next of its group, or 0
};

void total_groups_init(struct total_groups *groups, const struct profile *profile, bool by_comm);
void total_groups_deinit(struct total_groups *groups);

/** Makes the sums those of one group. */
void call_sums_of_group(struct call_sums *sums, const struct profile *profile,
			const struct total_groups *groups, const struct total_group *group);
