/**
 * @file
 * Says which parts of a perf map or jitdump may name an address, so that a recorder need not hold
 * the file. Its size is bounded: as the file grows, so do the parts. A zeroed index is empty.
 */
#pragma once

#include "base/vector.h"

struct code_range {
	uint64_t first, last;
};

/** In order. */
typedef VECTOR(uint64_t) code_addresses;

/** The addresses that a recorder wants names for. */
struct wanted_code {
	code_addresses all;
	code_addresses fresh; // those that were not wanted at the last reading
};

/** NULL stands for every address. */
bool code_addresses_meet(const code_addresses *addresses, struct code_range range);

enum {
	JIT_PART_RANGES = 16
};

struct jit_index {
	// Whole entries, with ranges that cover their code. A JIT fills a few regions at a time.
	VECTOR(struct jit_part {
		size_t start, end;
		unsigned range_count;
		struct code_range ranges[JIT_PART_RANGES];
	}) parts;
	unsigned doublings; // of the size of a part
};

/** Adds the entry at those offsets, which must end after all earlier ones. */
void jit_index_add(struct jit_index *index, size_t start, size_t end, struct code_range code);

bool jit_part_may_name(const struct jit_part *part, const code_addresses *addresses);

/** Leaves it empty. */
void jit_index_deinit(struct jit_index *index);
