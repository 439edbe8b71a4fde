/**
 * @file
 * How a piece (see shared.h) comes through a perf ring.
 */
#pragma once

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
