/**
 * @file
 * What changed in one event of a comparison, and how that stands to the noise.
 */
#pragma once

#include "analyze/reports/comparison.h"

struct change {
	const struct merged_function *function; // NULL for the event as a whole
	struct weight sides[SIDES];		// the samples of all runs, and their mean period
	struct noise noise;
};

typedef VECTOR(struct change) change_list;

static inline double change_difference(const struct change *change)
{
	return (double)change->sides[AFTER].period - (double)change->sides[BEFORE].period;
}

struct change change_of_whole(const struct comparison *comparison,
			      const struct compared_event *event);

/** The whole, and then the functions: those beyond noise first, and each kind by size. */
void changes_of_functions(change_list *changes, const struct comparison *comparison,
			  const struct compared_event *event, bool with_callees);

/** The change in each of the event's nodes, in the order of its visits. */
void changes_of_paths(change_list *changes, const struct comparison *comparison,
		      const struct compared_event *event, bool with_callees);
