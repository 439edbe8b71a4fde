/**
 * @file
 * What to record: the command, running tasks, cgroups or whole CPUs.
 */
#pragma once

#include "record/options.h"

enum target_scope {
	SCOPE_COMMAND,
	SCOPE_TASKS,
	SCOPE_CPUS, // with or without cgroups
};

/** One thing that events are opened on, once for each CPU. */
struct target {
	int pid; // as perf_event_open takes it: a thread, -1 for all, or a cgroup's descriptor
	bool is_cgroup;
	bool measured;	// the user's events are opened on it
	bool tracked;	// the side-band event is
	bool inherits;	// the user's events follow the tasks that it starts
	uint32_t round; // the call of targets_find_new_threads() that found it, or 0
};

struct targets {
	enum target_scope scope;
	VECTOR(struct target) all; // the command's has pid 0 until the command has a process
	id_list processes;	   // SCOPE_TASKS: all that were named, or that own a named thread
	size_t whole_processes;	   // how many of those, from the first, were named
	bool with_children;	   // their descendants are as if they were named
	cpu_list online, chosen;

	struct hash_map threads; // those in `all`
	uint32_t rounds;
};

MUST_CHECK struct error *targets_init(struct targets *targets,
				      const struct record_options *options);
void targets_deinit(struct targets *targets);

/** Adds the threads, and if asked for the children, that the processes have started since the last
 * look. Returns whether any. */
bool targets_find_new_threads(struct targets *targets);
