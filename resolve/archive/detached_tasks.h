/**
 * @file
 * Finds the processes that the kernel took out of a recording.
 *
 * When exec changes a task's credentials, or runs a file that its user cannot read, the kernel
 * closes the task's events, even root's. The records then show an exit straight after the exec,
 * without the mappings of the new program.
 */
#pragma once

#include "base/hash_map.h"
#include "resolve/tasks/tasks.h"

struct detached_tasks {
	uint64_t count;
	char first[16]; // its comm
};

/** `in_exec` is the caller's state, empty at first. Call this before the tasks see the record. */
void detached_tasks_take(struct detached_tasks *detached, struct hash_map *in_exec,
			 struct tasks *tasks, const struct record *record);
