/**
 * @file
 * Two profiles, BEFORE as side 0 and AFTER as side 1, matched by the names of events and functions.
 */
#pragma once

#include "analyze/report.h"
#include "analyze/reports/merged_tree.h"

struct compared_event {
	const char *name, *unit;
	uint32_t node_id;
	const struct merged_visit *first, *end; // of the nodes below that one
	struct weight whole[MAX_SIDES];
	bool is_exact; // every occurrence was recorded, so that there is no sampling noise
};

struct comparison {
	struct merged_tree tree;
	merged_visits visits;
	VECTOR(struct compared_event) events; // those that both recorded, and either has samples of
};

/** Reads the analysis's two inputs with the query `tree_nodes`. Needs a deinit in any case. */
MUST_CHECK struct error *comparison_init(struct comparison *comparison, struct analysis *analysis,
					 const char *sql);
void comparison_deinit(struct comparison *comparison);

struct change {
	const struct merged_function *function; // NULL for the event as a whole
	struct weight sides[MAX_SIDES];
	double p_value;
	bool beyond_noise;
};

typedef VECTOR(struct change) change_list;

static inline double change_difference(const struct change *change)
{
	return (double)change->sides[1].period - (double)change->sides[0].period;
}

/** The whole, and then the functions: those beyond noise first, and each kind by size. */
void comparison_changes(const struct comparison *comparison, const struct compared_event *event,
			bool with_callees, change_list *changes);

/** The change in the total of each of the event's nodes, in the order of its visits. */
void comparison_path_changes(const struct comparison *comparison,
			     const struct compared_event *event, change_list *changes);
