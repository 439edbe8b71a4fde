/**
 * @file
 * How a sample is taken apart for storage: what its encoder and its decoder agree on.
 *
 * A sample is a head of fixed words, counter values, a call chain and a tail. What seldom changes
 * in the head is a *context*, the ip and the chain are a *stack*, and both are numbered within a
 * segment, as short tails are. Times, periods, addresses and counters are coded as changes.
 */
#pragma once

#include "format/xtr/columns.h"
#include "kernel/record.h"

enum sample_column {
	SAMPLE_CONTEXT = 0 * NUMBER_PLANES, // 0 for a sample that is stored plain
	SAMPLE_TIME = 1 * NUMBER_PLANES,
	SAMPLE_PERIOD = 2 * NUMBER_PLANES,
	SAMPLE_ADDRESS = 3 * NUMBER_PLANES,
	SAMPLE_COUNTER = 4 * NUMBER_PLANES,
	SAMPLE_STACK = 5 * NUMBER_PLANES, // 0 for a new one
	SAMPLE_STACK_BASE = 6 * NUMBER_PLANES,
	SAMPLE_STACK_SHAPE = 7 * NUMBER_PLANES,
	SAMPLE_WORD = 8 * NUMBER_PLANES, // 0 for a new one
	SAMPLE_NEW_WORD = 9 * NUMBER_PLANES,
	SAMPLE_TAIL = 10 * NUMBER_PLANES,
	SAMPLE_SIZE = 11 * NUMBER_PLANES,
	SAMPLE_DEFINITIONS = 12 * NUMBER_PLANES,
	SAMPLE_BYTES,
	SAMPLE_PLANES,
};

enum tail_code {
	TAIL_PASSING,
	TAIL_REMEMBERED,
	TAIL_FIRST_ID,
};

enum context_flag {
	CONTEXT_CHAIN_BESIDE = 1, // the stack's chain is record.chain, and the record's own is tail
	CONTEXT_HAS_TAIL = 2,
	CONTEXT_JOINED = 4, // CHAIN_ROOT stands for CHAIN_JOINED, which older readers take for cut
};

enum {
	MAX_HEAD_SIZE = RECORD_HEADER_SIZE + 9 * 8,
	// What a segment may ask its reader to remember, at ENTRY_COST and the bytes of each entry.
	MAX_DICTIONARY_SIZE = 64 << 20,
	ENTRY_COST = 32,
	// Longer tails, such as branch stacks and stack copies, seldom repeat exactly.
	MAX_REMEMBERED_TAIL = 256,
	// Bytes of records for each byte of a payload. A repeated deep stack costs next to nothing.
	MAX_SAMPLE_INFLATION = 1 << 14,
};

static const struct column_layout sample_layout = {
	.planes = SAMPLE_PLANES,
	.zstd_level = 1,
	.max_inflation = 1024,
};

/** Offsets in a sample's head; 0 for a field that is not there. */
struct head_layout {
	uint8_t ip, time, address, period, size;
};

static inline struct head_layout head_layout_of(const struct event *event)
{
	uint64_t type = event->attr.sample_type;
	uint64_t before_ip = PERF_SAMPLE_IDENTIFIER;
	uint64_t before_address = before_ip | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	uint64_t before_period = before_address | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
				 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
#define AFTER(fields) (RECORD_HEADER_SIZE + 8 * __builtin_popcountll(type & (fields)))
	return (struct head_layout){
		.ip = type & PERF_SAMPLE_IP ? AFTER(before_ip) : 0,
		.time = event->sample_time_at,
		.address = type & PERF_SAMPLE_ADDR ? AFTER(before_address) : 0,
		.period = type & PERF_SAMPLE_PERIOD ? AFTER(before_period) : 0,
		.size = AFTER(before_period | PERF_SAMPLE_PERIOD),
	};
#undef AFTER
}

/** The values that the next sample of a context is coded against. */
struct context_memory {
	uint32_t lane; // whose last time
	uint64_t period, address;
	VECTOR(uint64_t) counters;
};

/** The word that a new stack's ip is coded against: nearly always the ip itself. */
static inline uint64_t chain_first_address(struct span chain, bool big_endian)
{
	return chain.size >= 16 ? load_u64(chain.data + 8, big_endian) : 0;
}
