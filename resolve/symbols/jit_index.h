/**
 * @file
 * Says which parts of a perf map or jitdump may name an address, so that a recorder need not hold
 * the file. Its size is bounded: as the file grows, so do the parts. A zeroed index is empty.
 */
#pragma once

#include "resolve/symbols/jit_table.h"

struct code_range {
	uint64_t first, last;
};

/** In order. */
typedef VECTOR(uint64_t) code_addresses;

/** The addresses that a recorder wants names for. */
struct wanted_code {
	code_addresses all;
	code_addresses fresh; // those that were not wanted at the last reading
	uint64_t since;	      // no sample of them is older; or NO_TIME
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

struct jit_part_reader {
	/** Adds to `table` the part's entries that name one of the addresses. */
	void (*read)(void *context, const struct jit_part *part, const code_addresses *addresses);
	void *context;
	struct jit_table *table;
	bool has_times;
};

/** Has the parts read that may name a fresh address, latest first, until the rest cannot matter. */
void jit_index_search(const struct jit_index *index, const struct wanted_code *wanted,
		      struct jit_part_reader reader);

/** Leaves it empty. */
void jit_index_deinit(struct jit_index *index);
