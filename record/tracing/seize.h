/**
 * @file
 * PTRACE_SEIZE waits for an exec in the thread's process. That exec may itself be waiting for us to
 * reap the threads that it has killed, so the wait must have an end.
 */
#pragma once

#include "base/compiler.h"

enum seizure {
	SEIZURE_DONE, // now or earlier
	SEIZURE_REFUSED,
	SEIZURE_TIMED_OUT,
};

/** Only one thread may call it. */
enum seizure seize_thread(int32_t tid, long options);
