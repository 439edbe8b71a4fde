/**
 * @file
 * Leaves out of a profile the tasks, maps and code that a selection does not need.
 *
 * A thread's name stays if something selected happened under it, or if the selection takes it by
 * itself: by its ids, its text and the time for which it held. A thread stays with any of its
 * names, and brings its process and that one's main thread. A process keeps maps only if something
 * selected happened in it. Code stays if a selected stack or a map leads to it.
 *
 * It goes by the profile's rows alone, so a trace and its database are pruned alike.
 */
#pragma once

#include "profile/select/selection.h"

/** What the selected samples and rows of one input refer to. */
struct uses {
	size_t first_ids[TABLE_COUNT]; // of the input's own rows, in the tables that are pruned
	id_set rows[TABLE_COUNT];
	VECTOR(struct process_use {
		bool is_used;
		uint64_t first_time;
	}) processes; // by id
};

/** Call it before the input adds anything to the profile. */
void uses_init(struct uses *uses, const struct profile *profile);
void uses_deinit(struct uses *uses);

/** Something selected began in a thread at `time`. Either id may be 0. */
void uses_add_task(struct uses *uses, const struct profile *profile, uint32_t thread_id,
		   uint32_t comm_id, uint64_t time);

void uses_add_row(struct uses *uses, const struct table *table, const struct value *row);

void prune_tasks(struct profile *profile, struct uses *uses, const struct selection *selection);

/**
 * Dsos and symbols are shared between inputs, so it must follow each. Unless it `prunes`, it only
 * brings back those that this input uses too.
 */
void prune_code(struct profile *profile, struct uses *uses, bool prunes);
