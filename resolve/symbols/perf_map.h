/**
 * @file
 * Reads /tmp/perf-PID.map, in which a JIT compiler lists its code as lines of `START SIZE NAME`.
 *
 * A zeroed reader is at the start. Lines that are malformed are skipped.
 */
#pragma once

#include "resolve/symbols/jit_index.h"
#include "resolve/symbols/jit_table.h"

struct perf_map {
	size_t offset;		// up to which whole lines were read
	uint64_t checksum;	// of the bytes just before it
	struct jit_index index; // of the file up to `offset`, for perf_map_search()
};

/** Adds what is new in the file, which may have grown or been written anew. */
void perf_map_read(struct perf_map *map, struct span file, struct jit_table *table);

/**
 * The same for a file that is too large to hold. It adds only the new lines that name a wanted
 * address, and the old ones that name a fresh one. It must not be followed by perf_map_read().
 */
void perf_map_search(struct perf_map *map, struct span file, const struct wanted_code *wanted,
		     struct jit_table *table);

void perf_map_deinit(struct perf_map *map);
