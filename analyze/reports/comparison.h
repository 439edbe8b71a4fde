/**
 * @file
 * The runs of two sides, before and after, matched by the names of events and functions.
 */
#pragma once

#include "analyze/reports/compared_run.h"
#include "analyze/reports/noise.h"

struct compared_event {
	const char *name, *unit;
	uint32_t node_id;
	const struct merged_visit *first, *end; // of the nodes below that one
	enum measure measure;
	bool drops_kernel; // since only some of the runs sampled it
};

struct comparison {
	struct merged_tree tree;
	struct compared_groups groups;
	merged_visits visits;
	run_list runs; // those before, and then those after
	size_t run_counts[SIDES];
	VECTOR(struct compared_event) events; // those that all recorded, and any has samples of
	bool leaves_out_events;		      // some have samples of one that others did not record
};

/**
 * Reads the analysis's inputs with the query of diff.sql. The first `before_count` are the earlier
 * side, and each recording in them is a run. If that is 0, there are two, and each is one run.
 * Needs a deinit in any case.
 */
MUST_CHECK struct error *comparison_init(struct comparison *comparison, struct analysis *analysis,
					 size_t before_count, const struct group_keys *keys,
					 const char *sql);
void comparison_deinit(struct comparison *comparison);

/** Whether there are enough runs to see how they vary. */
static inline bool comparison_has_repeats(const struct comparison *comparison)
{
	return comparison->runs.count > SIDES;
}
