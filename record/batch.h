/**
 * @file
 * Records on their way from the rings to the trace, as runs that are each in time order.
 *
 * A ring is nearly sorted: only an interrupt between a record's timestamp and its place in the ring
 * breaks the order, and starts a new run. One thread fills a batch, and then another reads it.
 */
#pragma once

#include "kernel/sample.h"
#include "resolve/runtimes/runtimes.h"

/* A runtime_reading. In a batch it and a RECORD_GAP have a header and then their time. */
#define RECORD_RUNTIME_MESSAGE (RECORD_SAMPLE_GAP - 1)

struct batch_run {
	size_t start, end; // in the batch's bytes
	bool synthesized;  // made by xrec, and not by the kernel
};

/** Stands ahead of a record that is too long for its own header, and looks like a header of size 0.
 */
struct long_size {
	uint32_t size, zero;
};

/** A zeroed batch is empty. */
struct batch {
	struct buffer bytes;
	VECTOR(struct batch_run) runs;
	uint64_t last_time;	 // in the last run
	uint64_t complete_until; // no later batch should have a record before this time
	uint32_t stack_limit;	 // stack copies are cut to so many bytes, unless it is 0
	bool needs_haste;	 // struct drain had `hasty_pids`
	size_t unread_runs;	 // for its reader
};

void batch_clear(struct batch *batch);
void batch_destroy(struct batch *batch);

/** Adds a record. Of a stack copy it takes only the valid part, up to the limit. */
void batch_add(struct batch *batch, const struct record *record, bool synthesized);

/** The same for a sample whose stack copy came apart from it, and may have any size. */
void batch_add_with_stack(struct batch *batch, const struct record *record, struct span stack,
			  bool synthesized);

/** Adds a RECORD_GAP. */
void batch_add_gap(struct batch *batch, uint64_t time);

/** One for a sample may come after that sample. */
void batch_add_runtime_reading(struct batch *batch, struct runtime_reading reading);

/** What a RECORD_RUNTIME_MESSAGE holds. */
struct runtime_reading batch_runtime_reading(const struct record *record);

/** Moves all the records of `from` to the end of `to`. */
void batch_move(struct batch *to, struct batch *from);

void batch_read_special(const struct batch *batch, struct record *record);

/** Reads the record at an offset, and marks a stack that was cut to the limit. */
static inline void batch_read(const struct batch *batch, const struct event_list *events,
			      size_t offset, struct record *record)
{
	const uint8_t *bytes = batch->bytes.data + offset;
	// Prefetches, since the later records are in the cache of the core that filled the batch.
	PREFETCH(bytes + 12 * CACHE_LINE);
	PREFETCH(bytes + 13 * CACHE_LINE);
	uint32_t size = load_u16(bytes + 6, HOST_BIG_ENDIAN);
	if (unlikely(!size)) {
		size = load_u32(bytes, HOST_BIG_ENDIAN);
		bytes += sizeof(struct long_size);
	}
	record_parse(events, bytes, size, record);
	if (unlikely(batch->stack_limit || record->type >= RECORD_RUNTIME_MESSAGE))
		batch_read_special(batch, record);
}
