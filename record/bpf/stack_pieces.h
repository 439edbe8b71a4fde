/**
 * @file
 * Puts a stack together from the pieces that a BPF program sent into one ring: see shared.h.
 */
#pragma once

#include "base/buffer.h"
#include "kernel/abi.h"
#include "record/bpf/shared.h"

/** Of a bpf-output event. A LOST record may bear its trailer, so that has the usual fields. */
#define BPF_OUTPUT_FIELDS                                                                \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_RAW)

/** The header and each field are a word, but for the raw data, which starts with its size. */
static inline const struct stack_piece *stack_piece_in(const uint8_t *bpf_output)
{
	return (const void *)(bpf_output +
			      __builtin_popcountll(BPF_OUTPUT_FIELDS) * sizeof(uint64_t) +
			      sizeof(uint32_t));
}

/** `stack` holds the latest stack, with all ones for the pages that were absent. */
static inline void stack_add_piece(struct buffer *stack, const struct stack_piece *piece)
{
	stack->size = MIN(stack->size, piece->offset);
	buffer_add_repeated(stack, 0xff, piece->offset - stack->size);
	buffer_add(stack, piece->bytes, piece->size);
}
