/**
 * @file
 * What `xrep diff --by` compares in place of functions: the samples that agree in some keys.
 *
 * A group stands in the tree as a function that its event calls, and so is judged as one.
 */
#pragma once

#include "analyze/group_keys.h"
#include "analyze/reports/merged_tree.h"

struct compared_groups {
	struct group_keys keys;	     // with none, functions are compared
	VECTOR(const char *) values; // by the id of a function in the tree, and then by key
};

/** Adds those rows of diff.sql's query that are of the traces, which is a list or query of ids. */
MUST_CHECK struct error *compared_groups_load(struct compared_groups *groups,
					      struct merged_tree *tree, sqlite3 *db,
					      const char *sql, const char *traces);

/** Add a column for each key, and a group's value in each. Those of no function are NULL. */
void compared_groups_add_columns(const struct compared_groups *groups, struct result *result);
void compared_groups_add_values(const struct compared_groups *groups, uint32_t function_id,
				struct result *result);
