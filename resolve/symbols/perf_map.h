/**
 * @file
 * Reads /tmp/perf-PID.map, in which a JIT compiler lists its code as lines of `START SIZE NAME`.
 *
 * A zeroed reader is at the start. Lines that are malformed are skipped.
 */
#pragma once

#include "resolve/symbols/jit_table.h"

struct perf_map {
	size_t offset;	   // up to which whole lines were read
	uint64_t checksum; // of the bytes just before it
};

/** Adds what is new in the file, which may have grown or been written anew. */
void perf_map_read(struct perf_map *map, struct span file, struct jit_table *table);
