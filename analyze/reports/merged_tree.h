/**
 * @file
 * The rows of `call_tree` as one tree for each event name, however many inputs they came from.
 *
 * Nodes and functions are indexed by id, and a parent's id is less than its child's. Node 0 is
 * above everything, and its children stand for the events. A run of one binary's unnamed frames is
 * one node, since nothing tells them apart.
 */
#pragma once

#include "base/string_pool.h"
#include "profile/model/profile.h"
#include "profile/tables/query.h"

struct merged_function {
	const char *name; // or that of an event
	const char *dso;  // or NULL
	bool in_runtime;  // such as Python's
};

struct merged_node {
	uint32_t parent_id, function_id;
	struct weight self, total;
	bool in_kernel; // it, or one of its callers
};

struct merged_tree {
	bool by_name; // functions of one name are one, whatever their binary or parameters
	VECTOR(struct merged_function) functions;
	VECTOR(struct merged_node) nodes;
	struct hash_map function_ids, node_ids;
	struct string_pool strings;
};

void merged_tree_init(struct merged_tree *tree, bool by_name);
void merged_tree_deinit(struct merged_tree *tree);

/** The node of an event, which is made if need be. */
uint32_t merged_tree_event(struct merged_tree *tree, const char *name);

/** The rows of the event `name` that are loaded from now on go to the event `new_name`. */
void merged_tree_rename_event(struct merged_tree *tree, const char *name, const char *new_name);

/** The event that such rows go to. */
const char *merged_tree_event_name(struct merged_tree *tree, const char *name);

/** The node of a function that is in no binary, which is made if need be. */
uint32_t merged_tree_child(struct merged_tree *tree, uint32_t parent_id, const char *name);

static inline bool merged_reaches(uint64_t period, double least_percent, uint64_t whole)
{
	// The quotient rounds as the option's text did, so that a share of just that much passes.
	return !whole || 100.0 * period / whole >= least_percent;
}

/**
 * Adds the rows of `sql`, which is `tree_nodes` and a semicolon. An event's node gets the total of
 * its outermost functions. A node with less than `least_percent` of that gets no children.
 */
MUST_CHECK struct error *merged_tree_load(struct merged_tree *tree, sqlite3 *db, const char *sql,
					  double least_percent);

/**
 * Turns the tree upside down: from the functions that samples end in, out to their callers. It goes
 * no further along a path once that is below `least_percent` of its event.
 */
void merged_tree_reverse(struct merged_tree *tree, double least_percent);

struct merged_visit {
	uint32_t node_id;
	uint32_t depth; // 0 for an event
};

typedef VECTOR(struct merged_visit) merged_visits;

/** Lists the nodes in preorder: events as they were added, and functions by their total. */
void merged_tree_walk(const struct merged_tree *tree, merged_visits *visits);
