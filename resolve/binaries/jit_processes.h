/**
 * @file
 * For a recorder: follows the processes that make code, as their records leave the rings, so that
 * their perf maps can be found when they or their containers are gone. Only the pinning thread
 * calls these. Times are those of records.
 */
#pragma once

#include "resolve/binaries/set_state.h"

/** The process has mapped anonymous code. */
void jit_processes_note_code(struct binary_set *set, int32_t pid, uint64_t time);

/** The FORK must be one that made a process. */
void jit_processes_note_fork(struct binary_set *set, const struct task_record *task, uint64_t time);
void jit_processes_note_exit(struct binary_set *set, const struct task_record *task, uint64_t time);
void jit_processes_note_exec(struct binary_set *set, int32_t pid, uint64_t time);

/** Forgets those that ended before `time` and whose code is forgotten. It needs both locks. */
void jit_processes_forget_ended(struct binary_set *set, uint64_t time);
