/**
 * @file
 * One run of a comparison: its events, and where its samples end in a tree that all runs share.
 */
#pragma once

#include "analyze/report.h"
#include "analyze/reports/compared_groups.h"

/** How an event was measured, which says what noise there is in a single run of it. */
enum measure {
	MEASURE_SAMPLES,
	MEASURE_COUNT, // every occurrence was recorded
	MEASURE_WAITS,
	MEASURE_CALLS,
	MEASURE_CPU_TIME, // the kernel's own figure; it has the children [sampled] and [unsampled]
};

struct run_event {
	const char *name, *unit;
	uint32_t node_id; // `cycles:u` shares that of `cycles`
	enum measure measure;
	struct weight whole;
	bool user_only;
	bool is_wanted; // it has samples, or for CPU time, a notable part has none
};

struct run_leaf {
	uint32_t node_id;
	struct weight self;
};

struct compared_run {
	const char *path;
	VECTOR(struct run_event) events;
	VECTOR(struct run_leaf) leaves;
	uint64_t lost; // records
	bool is_damaged;
};

typedef VECTOR(struct compared_run) run_list;

/**
 * Adds an input, read with the query of diff.sql, as one run or as one for each recording in it.
 * The tree gains nodes and names, but no weight.
 */
MUST_CHECK struct error *compared_runs_load(run_list *runs, struct merged_tree *tree,
					    struct compared_groups *groups,
					    struct analysis *analysis, char *const *path,
					    const char *sql, bool splits);
void compared_run_deinit(struct compared_run *run);

/** NULL if the run did not record it. */
const struct run_event *compared_run_event(const struct compared_run *run, uint32_t node_id);

static inline bool unit_is_time(const char *unit)
{
	return !strcmp(unit, "nanoseconds");
}
