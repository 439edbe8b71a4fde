/**
 * @file
 * Reads a trace's records on another thread, ahead of the one that uses them.
 *
 * Until it is destroyed, that thread owns the trace's source, damage and progress.
 */
#pragma once

#include "format/trace.h"

struct read_ahead {
	const struct record *next, *end; // of the batch in use
	uint64_t bytes_read;		 // as the trace's, up to that batch
	struct read_ahead_state *state;
};

/** Whether it would pay, given a core to spare: the records are many, and small enough to copy. */
bool read_ahead_pays(const struct trace *trace);

void read_ahead_init(struct read_ahead *ahead, struct trace *trace);

/** A zeroed structure is fine. */
void read_ahead_deinit(struct read_ahead *ahead);

/** Gives back the batch in use and waits for the next. Returns false at the end. */
bool read_ahead_refill(struct read_ahead *ahead);

/** As trace_next(). */
static inline bool read_ahead_next(struct read_ahead *ahead, struct record *record)
{
	if (unlikely(ahead->next == ahead->end) && !read_ahead_refill(ahead))
		return false;
	// The other core has these lines, and fetching them takes as long as several records do.
	__builtin_prefetch(ahead->next + 8);
	__builtin_prefetch(ahead->next->bytes + 1024);
	__builtin_prefetch(ahead->next->bytes + 1024 + 64);
	*record = *ahead->next++;
	return true;
}
