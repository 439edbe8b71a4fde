/**
 * @file
 * Undoes what the kernel does differently for a thread because it is traced. The thread is stopped.
 */
#pragma once

#include "record/tracing/switch_history.h"

/** Whether the signal would have been dropped at its sending, had the thread not been traced. */
bool side_effects_is_ignored(int32_t tid, int signal);

/**
 * Such a signal wakes a traced thread. The kernel restarts most calls afterwards, and this restarts
 * those that it fails with EINTR.
 */
void side_effects_restart_call(int32_t tid, const struct switch_history *history);

/**
 * An exec under an unprivileged tracer grants no privilege. If the program that was just loaded
 * asks for any, this makes the thread exec it again, and returns true. The caller must detach.
 */
bool side_effects_repeat_exec(int32_t pid);
