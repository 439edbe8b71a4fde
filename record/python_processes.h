/**
 * @file
 * The processes that were seen to run CPython, or were forked from one. It is thread-safe.
 */
#pragma once

#include <pthread.h>

#include "kernel/live/proc.h"
#include "resolve/runtimes/python_layout.h"

struct python_program {
	int32_t pid;
	uint64_t start_code, start_stack; // a fork keeps them, and an exec does not
	struct python_process process;
	bool has_ended; // but the news of its forks may still be on its way
};

static inline bool python_program_is_of(const struct python_program *program,
					const struct task_stat *task)
{
	return task->start_code == program->start_code && task->start_stack == program->start_stack;
}

struct python_processes {
	pthread_mutex_t lock;
	VECTOR(struct python_program) all; // by id - 1
	struct hash_map ids;		   // by pid
	size_t limit;			   // the count at which those that have ended are removed
};

void python_processes_init(struct python_processes *known);
void python_processes_deinit(struct python_processes *known);

void python_processes_add(struct python_processes *known, const struct python_program *program);

/** Adds the child of a known parent, unless it runs another program by now. Returns whether. */
bool python_processes_fork(struct python_processes *known, int32_t parent, int32_t child);

/** False if the process is unknown. One that is known may since have begun another program. */
bool python_processes_guess(struct python_processes *known, int32_t pid,
			    struct python_program *program);

/** Forgets the process if it now runs another program. */
void python_processes_check(struct python_processes *known, int32_t pid);

/** Whether any is still running. */
bool python_processes_any(struct python_processes *known);
