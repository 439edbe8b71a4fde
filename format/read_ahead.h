/**
 * @file
 * Reads and decodes a trace's records ahead of their use, so that what they will need can be
 * fetched early. Given a core to spare, that happens on another thread.
 *
 * Until it is destroyed, it owns the trace's source, damage and progress. Its samples may have
 * shared chains.
 */
#pragma once

#include "format/trace.h"
#include "kernel/decoded_record.h"

enum {
	READ_AHEAD_NEAR = 6 // records
};

struct read_ahead {
	struct decoded_record *next, *end; // of the batch in use
	uint64_t bytes_read;		   // as the trace's, up to that batch
	struct read_ahead_state *state;
};

/** Whether it would pay: the records are many, and small enough to copy. */
bool read_ahead_pays(const struct trace *trace);

void read_ahead_init(struct read_ahead *ahead, struct trace *trace, bool on_thread);

/** A zeroed structure is fine. */
void read_ahead_deinit(struct read_ahead *ahead);

/** Gives back the batch in use and waits for the next. Returns false at the end. */
bool read_ahead_refill(struct read_ahead *ahead);

/** The next record, which is the caller's until the next call, or NULL. */
static inline struct decoded_record *read_ahead_next(struct read_ahead *ahead)
{
	if (unlikely(ahead->next == ahead->end) && !read_ahead_refill(ahead))
		return NULL;
	// Prefetches from the other core's cache, since a miss costs as much as several records.
	const char *later = (const char *)(ahead->next + 2 * READ_AHEAD_NEAR);
	for (size_t at = 0; at < DECODED_RECORD_HOT_SIZE; at += CACHE_LINE)
		PREFETCH(later + at);
	return ahead->next++;
}

/** A record that will come soon, for fetching what it will need, or NULL. */
static inline const struct decoded_record *read_ahead_peek(const struct read_ahead *ahead)
{
	return ahead->end - ahead->next > READ_AHEAD_NEAR ? ahead->next + READ_AHEAD_NEAR : NULL;
}
