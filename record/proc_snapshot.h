/**
 * @file
 * Describes from /proc the tasks that the kernel's records do not: those that ran before the
 * recording, and all of them after side-band records were lost.
 */
#pragma once

#include "record/plan.h"

/** Zeroed but for `plan`, it is ready. */
struct census {
	const struct plan *plan;
	bool started;
	bool after_gap;
	struct hash_map born;	   // until it has started: threads whose FORK was seen
	struct hash_map described; // after a gap: processes whose maps are known again
};

void census_deinit(struct census *census);

/** Takes note of a side-band record that the kernel wrote. */
void census_see(struct census *census, const struct record *record);

/** Describes the kernel, and the targets' tasks other than those that it saw being born. */
void census_start(struct census *census, const struct record_builder *b);

/** Describes the targets and their descendants anew. */
void census_catch_up(struct census *census, const struct record_builder *b);

/** After a gap: describes a process that was sampled, unless that has been done. */
void census_cover(struct census *census, const struct record_builder *b, int32_t pid);
