/**
 * @file
 * Finds the innermost of a fixed set of address ranges, which may nest or overlap.
 *
 * Add the ranges, finish the map once, then search it. Where ranges overlap, the one that starts
 * last wins, and then the one that was added last. A zeroed map is empty.
 */
#pragma once

#include <assert.h>

#include "base/vector.h"

struct range {
	uint64_t start, end;
	uint32_t id; // not 0
};

struct range_map {
	VECTOR(struct range) ranges; // sorted and disjoint once it is finished
};

static inline void range_map_add(struct range_map *map, uint64_t start, uint64_t end, uint32_t id)
{
	assert(id);
	if (start < end)
		vector_push(&map->ranges, (struct range){ start, end, id });
}

/** Orders the ranges by start and keeps equals in their order, in linear time. */
void range_map_sort(struct range_map *map);

void range_map_finish(struct range_map *map);

/** The id of the range that holds the address, or 0. */
uint32_t range_map_find(const struct range_map *map, uint64_t address);

void range_map_deinit(struct range_map *map);

/** The end of `size` bytes at `start`, or of the address space. */
static inline uint64_t range_end(uint64_t start, uint64_t size)
{
	return size > UINT64_MAX - start ? UINT64_MAX : start + size;
}
