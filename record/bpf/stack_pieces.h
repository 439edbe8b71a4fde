/**
 * @file
 * Puts a stack together from the pieces that a BPF program sent into one ring: see shared.h.
 */
#pragma once

#include "base/buffer.h"
#include "kernel/record.h"

/** Set `output_id`, and zero the rest. */
struct stack_pieces {
	uint64_t output_id;  // of the ring's bpf-output event, or 0
	struct buffer stack; // the latest, with all ones for the pages that were absent
};

/** The fields of a piece's sample. A LOST record may bear the event's trailer, so it has the usual.
 */
#define STACK_PIECE_FIELDS                                                               \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_RAW)

static inline bool stack_pieces_own(const struct stack_pieces *pieces, struct span record)
{
	return pieces->output_id && load_u32(record.data, HOST_BIG_ENDIAN) == RECORD_SAMPLE &&
	       load_u64(record.data + RECORD_HEADER_SIZE, HOST_BIG_ENDIAN) == pieces->output_id;
}

void stack_pieces_add(struct stack_pieces *pieces, struct span record);

static inline void stack_pieces_deinit(struct stack_pieces *pieces)
{
	buffer_deinit(&pieces->stack);
}
