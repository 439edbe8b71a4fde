/**
 * @file
 * Decides what becomes of a trace's records of tasks and maps in a saved selection, so that a
 * reader of the copy arrives at the rows that pruning kept.
 *
 * Most are simply copied or dropped. But a name that is left out must still end the one before it,
 * and what a task inherited from one that is left out needs records of its own.
 */
#pragma once

#include "profile/select/reading.h"

struct record_edit {
	uint64_t record_number;
	enum {
		EDIT_BLANK_NAME, // of a COMM
		EDIT_REPARENT,	 // a FORK, to its parent's main thread
		EDIT_DETACH,	 // a FORK, from the task's first switch, which is left out
		EDIT_APPEND,	 // the next of the records that were made up
	} kind;
};

struct snapshot {
	struct observer observer;	  // give it to the first reading, which must have `needed`
	VECTOR(struct record_edit) edits; // in order of record
	struct buffer made_up;
	bool is_too_large; // inherited maps passed their limit, and the edits lack some

	struct derivation *derivation;
	bool selects_cgroups;
	VECTOR(struct task_change) changes;
	size_t thread_count, comm_count, map_count; // before the present record
};

void snapshot_init(struct snapshot *snapshot);
void snapshot_deinit(struct snapshot *snapshot);

/** Call it after each step of that reading. Returns false if the record is none of its business. */
bool snapshot_take(struct snapshot *snapshot, const struct record *record);
