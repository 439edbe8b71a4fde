/**
 * @file
 * A ring buffer through which the kernel passes the records of one CPU.
 *
 * A ring belongs to an idle event of our own thread, and other events are routed into it. So it
 * outlives every task that it serves, and `fd` never hangs up. One thread reads a ring:
 *
 *	ring_begin(ring);
 *	for (struct span record; ring_next(ring, scratch, &record);) ...
 *	ring_end(ring);
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "kernel/abi.h"

enum {
	LARGEST_RECORD = UINT16_MAX
};

struct ring {
	int fd; // readable each time that `wake_bytes` more were written
	int cpu;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size; // a power of two
	uint64_t head, tail;
};

/** The error's number is EDQUOT if the user may lock no more, and ENOMEM if there is no more. */
MUST_CHECK struct error *ring_init(struct ring *ring, int cpu, size_t size, uint32_t wake_bytes,
				   int clock);
void ring_deinit(struct ring *ring);

/** Routes an event of the same CPU and clock into the ring. Returns false with errno set. */
MUST_CHECK bool ring_attach(struct ring *ring, int event_fd);

/** In bytes. */
static inline uint64_t ring_unread(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - ring->tail;
}

/** Reads the ring's head: ring_next() gives the records up to there. */
static inline void ring_begin(struct ring *ring)
{
	ring->head = ring->tail + ring_unread(ring);
}

/**
 * A record that wraps round the end is put together in `scratch`, of LARGEST_RECORD bytes. Only one
 * who peeks can meet a size that is wrong, and that ends the records.
 */
static inline bool ring_next(struct ring *ring, uint8_t *scratch, struct span *record)
{
	if (ring->tail == ring->head)
		return false;
	size_t at = ring->tail & (ring->size - 1), before_end = ring->size - at;
	*record = (struct span){ ring->data + at, load_u16(ring->data + at + 6, HOST_BIG_ENDIAN) };
	if (unlikely(!record->size || record->size % sizeof(uint64_t) ||
		     record->size > MIN(ring->head - ring->tail, ring->size))) {
		ring->tail = ring->head;
		return false;
	}
	if (unlikely(record->size > before_end)) {
		memcpy(scratch, record->data, before_end);
		memcpy(scratch + before_end, ring->data, record->size - before_end);
		record->data = scratch;
	}
	ring->tail += record->size;
	// Prefetches: a header's address depends on the one before, so each would be a cache miss.
	PREFETCH(ring->data + ((at + 8 * record->size) & (ring->size - 1)));
	return true;
}

/** Advances the ring's tail, so that the kernel may overwrite the records that were read. */
static inline void ring_end(struct ring *ring)
{
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

/**
 * A copy through which another thread can follow the records, from the present on. It holds nothing
 * back, so what it gives is sure only if nothing else has run on the ring's CPU meanwhile.
 */
struct ring ring_for_peeking(const struct ring *ring);

/** ring_begin() for such a copy. It skips what has been overwritten. */
void ring_begin_peeking(struct ring *copy);
