/**
 * @file
 * Threads, and a first-in first-out queue of pointers between them.
 *
 * Each operation takes a lock and may wake a thread, so pass batches and not single records.
 */
#pragma once

#include <pthread.h>

#include "base/vector.h"

struct queue {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	VECTOR(void *) items;
	size_t first;
	size_t limit;
	bool closed;
};

/** A push waits while `limit` items are queued. With a limit of 0 it never waits. */
void queue_init(struct queue *queue, size_t limit);
void queue_deinit(struct queue *queue);

void queue_push(struct queue *queue, void *item);

/** Waits for an item. Returns NULL once the queue is closed and empty. */
void *queue_pop(struct queue *queue);

/** Returns NULL if no item is there now. */
void *queue_try_pop(struct queue *queue);

/** Says that nothing more will be pushed. */
void queue_close(struct queue *queue);

/**
 * Starts a thread that leaves asynchronous signals to the others. Like allocation, it does not
 * return on failure.
 */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

/** The same for a thread that can be done without. */
bool thread_try_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/** Makes calls that only wait, for each index below `count`, all at once. */
void threads_call_each(size_t count, void (*call)(void *context, size_t index), void *context);

/** The number of CPUs that this process may run on. */
unsigned thread_cpu_count(void);
