/**
 * @file
 * Pids and tids for viewers that know a thread by its numbers alone, and so would merge two threads
 * when a number was reused or occurs in two traces.
 */
#pragma once

#include "profile/model/profile.h"

struct thread_ids {
	int32_t pid, tid;
};

/**
 * By thread id, for the threads that have samples. The first to have a number keeps it, and the
 * others get numbers above any that Linux gives. The caller frees the array.
 */
struct thread_ids *thread_ids_make_unique(const struct profile *profile);
