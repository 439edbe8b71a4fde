/**
 * @file
 * The rows that tasks leave behind. Times are NO_TIME where they lie outside the recording.
 */
#pragma once

#include "base/string_pool.h"
#include "resolve/tasks/address_space.h"

struct process_row {
	uint32_t trace_id, parent_id;
	int32_t pid;
	const char *name;
	uint64_t start_time, end_time;
};

struct thread_row {
	uint32_t process_id;
	int32_t pid, tid;
	const char *name;
	uint64_t start_time, end_time;
	uint64_t samples;
};

struct comm_row {
	uint32_t thread_id;
	const char *comm;
	uint64_t time;
	bool exec;
	const char *cgroup; // NULL in a row that gives a name. The others repeat the name before.
};

struct map_row {
	uint32_t process_id;
	uint32_t dso_id;	// set at the end of its trace
	struct mapping mapping; // whose binary is gone from then on
};

/** All that tasks ever were. Row 0 of each table is unused, and text is valid UTF-8. */
struct task_history {
	VECTOR(struct process_row) processes;
	VECTOR(struct thread_row) threads;
	VECTOR(struct comm_row) comms;
	VECTOR(struct map_row) maps;
	struct string_pool strings;
};

void task_history_init(struct task_history *history);
void task_history_deinit(struct task_history *history);

/** Adds a row for a thread's new name, or for `:TID` if that is empty, and returns its id. */
uint32_t task_history_add_comm(struct task_history *history, uint32_t thread_id, const char *comm,
			       uint64_t time, bool exec);

/** Makes it the last name of its thread, and of the process if that is its main thread. */
void task_history_name_by(struct task_history *history, const struct comm_row *comm);

/** Whether the name is only the `:TID` that stands for an unknown one. */
bool comm_is_unknown(const struct task_history *history, const struct comm_row *comm);
