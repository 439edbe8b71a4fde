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
	uint64_t unbuffered_flag; // the address of Py_UnbufferedStdioFlag, or 0
};

struct python_processes {
	pthread_mutex_t lock;
	VECTOR(struct python_program) all; // by id - 1
	struct hash_map ids;		   // by pid
	size_t survivors;		   // when those that had ended were last removed
};

void python_processes_init(struct python_processes *known);
void python_processes_deinit(struct python_processes *known);

void python_processes_add(struct python_processes *known, const struct python_program *program);

/** Returns whether the parent was known, and the child still runs its program. */
bool python_processes_fork(struct python_processes *known, int32_t parent, int32_t child);

/** False if the process is unknown, has ended, or now runs another program. */
bool python_processes_find(struct python_processes *known, int32_t pid,
			   struct python_program *program);

/** Adds to the list. */
void python_processes_list(struct python_processes *known, id_list *pids);
