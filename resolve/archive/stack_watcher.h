/**
 * @file
 * Reads the outer part of living threads' stacks again and again, on a thread of its own.
 *
 * A stack is read about once a millisecond, at irregular times, from when it is first asked for
 * until a second after the last. The reads take at most a twentieth of a CPU and 64 MB, and
 * become rarer to stay within both. They stop no thread, so one may show frames that have returned.
 *
 * Its functions are for one thread. Times are on the records' clock.
 */
#pragma once

#include "base/cursor.h"

enum {
	NEARBY_READS = 4,     // on each side of a sample
	NEARBY_NS = 50000000, // or so far from it
};

struct stack_read {
	uint64_t time, start;
	struct span bytes;
};

/** The reads around one moment, the nearest first. They hold until stack_watcher_advance(). */
struct nearby_reads {
	struct read_list {
		struct stack_read items[NEARBY_READS];
		size_t count;
	} before, after; // one after may be far off, if the stack was not being watched
};

struct stack_watcher *stack_watcher_create(int clock);
void stack_watcher_destroy(struct stack_watcher *watcher);

/**
 * Watches a thread's stack from `low` up, and gives the reads around `time`. If the watch is new,
 * one read is made at once, from `sp` up.
 */
void stack_watcher_ask(struct stack_watcher *watcher, int32_t tid, uint64_t sp, uint64_t low,
		       uint64_t time, struct nearby_reads *reads);

/** Says that the stack's root frame lies at `sp`, so that reads can stop there. */
void stack_watcher_set_root(struct stack_watcher *watcher, int32_t tid, uint64_t sp);

/** Says that nothing earlier will be asked for. */
void stack_watcher_advance(struct stack_watcher *watcher, uint64_t time);
