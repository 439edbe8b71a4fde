/**
 * @file
 * The processes and threads that live at the present point of a trace, with their names and maps.
 *
 * Give it every side-band record in time order. A thread outlives its exit for a while, since the
 * kernel samples it to the very end, and is then forgotten: memory follows live tasks. Pointers
 * hold until the next record is applied. The ids here index a task_history, if one is kept.
 */
#pragma once

#include "base/string_pool.h"
#include "resolve/tasks/address_space.h"

struct process {
	uint32_t id;
	int32_t pid;
	struct address_space space;
	struct binary *jit;  // for its anonymous code, once it has any
	bool in_exec;	     // it has called exec and has not been sampled in user mode since
	bool maps_inherited; // and they have no rows in the history yet
	uint32_t references, live_threads;
};

struct thread {
	uint32_t id;
	int32_t tid;
	struct process *process;
	uint32_t comm_id; // 0 until its name is first asked for or set
	char comm[64];	  // as recorded; empty while unknown
	bool exited;
};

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

/** `history` may be NULL. */
struct tasks *tasks_create(struct binary_set *binaries, struct task_history *history,
			   uint32_t trace_id);
void tasks_destroy(struct tasks *tasks);

/** Ignores records that say nothing of tasks. Returns false for a malformed one. */
bool tasks_apply(struct tasks *tasks, const struct record *record);

/** Finds a thread, or makes one that has no name yet. NULL if the tid is NO_ID. */
struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid);

/** The same, for a thread that a sample or an event row is about: it then has a comm id. */
struct thread *tasks_sampled_thread(struct tasks *tasks, int32_t pid, int32_t tid,
				    unsigned cpumode);

/** The host's kernel, its modules and its BPF programs. The pointer never changes. */
const struct address_space *tasks_kernel(const struct tasks *tasks);
