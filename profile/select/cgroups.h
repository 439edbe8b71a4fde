/**
 * @file
 * Which cgroup each thread of a trace is in.
 *
 * The kernel writes no record when a thread moves, so only its samples tell. Each change is a row
 * of `comms`, and so whatever is counted or selected by a thread's name is by its cgroup too. A new
 * name starts with no cgroup, since a move often precedes an exec.
 */
#pragma once

#include "resolve/tasks/tasks.h"

/** Zeroed, it needs only its history. */
struct cgroups {
	struct task_history *history;
	struct hash_map paths; // from the kernel's id to one in the history's strings
};

void cgroups_take_record(struct cgroups *cgroups, const struct record *record);

/** The history owns it. NULL if no record has named that cgroup. */
const char *cgroups_path(const struct cgroups *cgroups, uint64_t id);

/** For a sample that found the thread, which has a comm id, in a cgroup. */
void cgroups_place_thread(struct cgroups *cgroups, struct thread *thread, uint64_t id,
			  uint64_t time);

void cgroups_deinit(struct cgroups *cgroups);
