/**
 * @file
 * Running tasks as /proc shows them, and the records that the kernel would have written for them.
 *
 * A task may end at any moment. What is gone, or hidden from us, is silently left out.
 */
#pragma once

#include "kernel/record_builder.h"

typedef VECTOR(int32_t) id_list;

/* These add to the list. */
void proc_list_processes(id_list *pids);
void proc_list_threads(int32_t pid, id_list *tids);

/** A zombie still does. */
bool proc_exists(int32_t pid);

/* These give NO_ID for a task that does not exist. */
/** The last number on a line of its status, such as "Uid". */
int64_t proc_status_number(int32_t tid, const char *label);
int32_t proc_process_of(int32_t tid);
int32_t proc_parent_of(int32_t pid);

struct task_stat {
	char state;			  // as ps shows it
	uint64_t started_ns;		  // on CLOCK_BOOTTIME, rounded down to a clock tick
	uint64_t start_code, start_stack; // the first is 0 during an exec
	int cpu;			  // on which it runs or waits to run, or last ran
};

/** Returns false for a task that does not exist. */
bool proc_read_stat(int32_t tid, struct task_stat *task);

/** Returns how many bytes could be read, from the first on. It takes the right to trace the task.
 */
size_t proc_read_memory(int32_t tid, void *to, size_t size, uint64_t address);

/** The CPU time that a thread has had, or 0 if the kernel does not tell. */
uint64_t proc_cpu_time_ns(int32_t tid);

/**
 * The first folder with a file system of that type and, unless NULL, option. The caller frees it.
 */
char *proc_find_mount(const char *type, const char *option);

/** Whether our pids are those in the fields of tracepoints, which ignore pid namespaces. */
bool proc_ids_are_global(void);

/** The id that the kernel gave out last, and the one at which ids wrap round. False if unknown. */
bool proc_read_id_range(int32_t *last, int32_t *limit);

/** A FORK with the mark of a task that was already running. */
void proc_build_fork(const struct record_builder *b, int32_t pid, int32_t tid);

void proc_build_comm(const struct record_builder *b, int32_t pid, int32_t tid);
void proc_build_namespaces(const struct record_builder *b, int32_t pid, int32_t tid);

/** An MMAP2 for each executable mapping, or for all. Returns false if the thread shows none. */
bool proc_build_maps(const struct record_builder *b, int32_t pid, int32_t tid, bool with_data);

struct mapped_range {
	uint64_t start, end;
	bool is_plain_data; // neither executable nor of a file
};

typedef VECTOR(struct mapped_range) mapped_ranges;

/** Adds all that is mapped, in order. Returns false if some may be missing. */
bool proc_read_ranges(int32_t pid, int32_t tid, mapped_ranges *ranges);

/** Whether `test` holds for the mapping that is now at the address. False if there is none. */
bool proc_test_mapping(int32_t pid, uint64_t address, bool (*test)(const struct mmap_record *mmap));

/** The time that a hypervisor has taken from all CPUs since the boot, rounded down to ticks. */
uint64_t proc_stolen_ns(void);
