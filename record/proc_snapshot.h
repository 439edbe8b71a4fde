/**
 * @file
 * Synthesizes FORK, COMM and MMAP2 records from /proc: for the tasks that ran before the recording,
 * and again for all tasks after side-band records were lost.
 */
#pragma once

#include "record/plan.h"

/** Zeroed but for `plan`, it is ready. */
struct proc_snapshot {
	const struct plan *plan;
	bool started;
	bool after_gap;
	struct hash_map born;	   // until it has started: threads whose FORK was seen
	struct hash_map described; // after a gap: processes whose maps are known again
};

void proc_snapshot_deinit(struct proc_snapshot *snapshot);

/** Takes note of a side-band record that the kernel wrote. */
void proc_snapshot_note_record(struct proc_snapshot *snapshot, const struct record *record);

/** Describes the kernel, and the targets' tasks other than those that it saw being born. */
void proc_snapshot_take(struct proc_snapshot *snapshot, const struct record_builder *b);

/** Describes the targets and their descendants anew. */
void proc_snapshot_retake(struct proc_snapshot *snapshot, const struct record_builder *b);

/** After a gap: describes a process that was sampled, unless that has been done. */
void proc_snapshot_add_process(struct proc_snapshot *snapshot, const struct record_builder *b,
			       int32_t pid);
