/**
 * @file
 * Synthesizes records as the kernel would write them, for what happened before recording began.
 *
 * Each function appends one record to `out`, in the list's byte order, with the sample_id trailer
 * of the list's first event.
 */
#pragma once

#include "kernel/record.h"

struct record_builder {
	struct buffer *out;
	const struct event_list *events;
	uint64_t time; // for the trailer
	int32_t cpu;   // likewise
};

/** Starts a record whose body the caller appends, and returns where it starts. */
size_t record_build_start(const struct record_builder *b, uint32_t type, uint16_t misc);

#define SAMPLE_BASIC_FIELDS                                                             \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

/** Starts a sample with those fields, which must be the event's first. The event must have an id.
 */
size_t record_build_sample(const struct record_builder *b, const struct event *event, uint16_t misc,
			   uint64_t ip, int32_t pid, int32_t tid);

/** Pads the body, adds the trailer if the type has one, and fills in the size. */
void record_build_finish(const struct record_builder *b, size_t start, int32_t pid, int32_t tid);

/** An MMAP2, which carries the build id if the file has one. */
void record_build_mmap(const struct record_builder *b, const struct mmap_record *mmap,
		       unsigned cpumode);
void record_build_comm(const struct record_builder *b, const struct comm_record *comm);
void record_build_task(const struct record_builder *b, uint32_t type, uint16_t misc,
		       const struct task_record *task);
void record_build_lost(const struct record_builder *b, uint64_t id, uint64_t count);

/** A LOST of no event, with a third word: the time at which the losses began. */
void record_build_lost_since(const struct record_builder *b, uint64_t count, uint64_t since);

void record_build_switch(const struct record_builder *b, uint16_t misc, int32_t pid, int32_t tid);

/** See record_is_pause(). */
void record_build_pause(const struct record_builder *b);

/** Parses each of the records that were built. */
static inline void records_visit(const struct event_list *events, struct span built,
				 void (*visit)(void *context, const struct record *record),
				 void *context)
{
	struct record record;
	for (size_t at = 0; at < built.size; at += record.size) {
		record_parse(events, built.data + at,
			     load_u16(built.data + at + 6, events->big_endian), &record);
		visit(context, &record);
	}
}
