/**
 * @file
 * The processes and threads that live at the present point of a trace, with their names and maps.
 *
 * Give it every side-band record in time order. A thread outlives its exit for a while, since the
 * kernel samples it to the very end, and is then forgotten: memory follows live tasks. Pointers
 * hold until the next record is applied. The ids here index a task_history, if one is kept.
 */
#pragma once

#include <sys/queue.h>

#include "format/runtime_addresses.h"
#include "resolve/tasks/history.h"
#include "resolve/tasks/inherited_maps.h"

/** For whoever accounts for CPU time. Tasks start with none. */
struct time_account {
	uint64_t used_ns; // that has been entered
	uint64_t periods; // of samples, that have not
};

/** For a recorder, which checks maps against /proc. Processes start with zeros. */
struct maps_check {
	uint64_t time; // of the last
	uint32_t interval_s;
	uint32_t mappings, new_mappings; // then, and since
};

struct process {
	uint32_t id;
	int32_t pid;
	struct address_space space;
	struct address_space inherited; // as at its fork, if that had anonymous code
	bool has_forked_code;		// to a child, which may go on writing to its perf map
	struct binary *jit;		// for its anonymous code, once it has any
	bool in_exec;	       // it has called exec and has not been sampled in user mode since
	bool maps_inherited;   // and they have no rows in the history yet
	bool was_forked;       // during the recording
	uint64_t program_time; // of its fork or its last exec
	uint64_t exit_time;    // of the last of its threads to end so far
	struct maps_check check;
	uint32_t references;
	LIST_HEAD(, thread) live_threads;
	struct time_account account;
	uint64_t gaps; // how many there had been when it was last looked up
};

struct thread {
	uint32_t id;
	int32_t tid;
	struct process *process;
	uint32_t comm_id; // 0 until its name is first asked for or set
	char comm[64];	  // as recorded; empty while unknown
	bool exited;
	LIST_ENTRY(thread) live_link; // until it has exited
	uint64_t gaps;		      // as in its process
	struct time_account account;
};

/** `history` may be NULL. */
struct tasks *tasks_create(struct binary_set *binaries, struct task_history *history,
			   uint32_t trace_id);
void tasks_destroy(struct tasks *tasks);

/** Ignores records that say nothing of tasks. Returns false for a malformed one. */
bool tasks_apply(struct tasks *tasks, const struct record *record);

/** A thread that is over. It may be forgotten already. */
struct ended_thread {
	uint32_t id;
	int32_t tid;
};

typedef VECTOR(struct ended_thread) ended_threads;

/**
 * The threads that the last record ended. An exec ends all but the main one, and so its own caller
 * if that was another: the kernel writes no EXIT for it, and it goes on as a new main thread.
 */
const ended_threads *tasks_ended_threads(const struct tasks *tasks);

/** The thread that has the tid, or NULL. */
const struct thread *tasks_find_thread(struct tasks *tasks, int32_t tid);

/** Each thread that is remembered, in no order, for `index` from 0. NULL after the last. */
const struct thread *tasks_nth_thread(struct tasks *tasks, size_t index);

/** Finds a thread, or makes one that has no name yet. NULL if the tid is NO_ID. */
struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid);

/** The same, for a thread that a sample or an event row is about: it then has a comm id. */
struct thread *tasks_sampled_thread(struct tasks *tasks, int32_t pid, int32_t tid,
				    unsigned cpumode);

/** Leaves a process with only the mappings that pass a test. */
void tasks_filter_maps(struct tasks *tasks, struct process *process,
		       bool (*test)(const void *context, const struct mapping *mapping),
		       const void *context);

/** Leaves it with no pointer to any binary. */
void process_forget_code(struct process *process);

/** What a sampled process inherited, if the history has no rows for that. Otherwise NULL. */
const struct inheritance *tasks_unlisted_maps(const struct tasks *tasks, uint32_t process_id);

/** The host kernel's binary at an address that a sample gave in kernel mode, or NULL. */
struct binary *tasks_kernel_binary(struct tasks *tasks, uint64_t address);

struct binary *tasks_runtime_binary(struct tasks *tasks, enum runtime_id runtime);

/** The host's kernel, its modules and its BPF programs. The pointer never changes. */
const struct address_space *tasks_kernel(const struct tasks *tasks);

/** For a recorder: ends a thread whose EXIT was lost, unless it has ended since. */
void tasks_end_unseen(struct tasks *tasks, struct ended_thread gone, uint64_t time);

/** A quick guess, or NULL, for fetching what a coming sample will need. */
const struct process *tasks_likely_process(const struct tasks *tasks, int32_t tid);
