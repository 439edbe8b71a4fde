/**
 * @file
 * From the row ids of a stored table to those that its rows have once they are read.
 */
#pragma once

#include "base/vector.h"

/** Zeroed, it is empty. It holds runs in which both ids count up, and nearly always just one. */
typedef VECTOR(struct id_run {
	int64_t stored;
	uint64_t id, count;
}) id_map;

/** Stored ids must come in ascending order, or they are not found again. */
static inline void id_map_add(id_map *map, int64_t stored, uint64_t id)
{
	struct id_run *last = map->count ? vector_last(map) : NULL;
	if (last && (uint64_t)stored - last->stored == last->count && id == last->id + last->count)
		last->count++;
	else if (id)
		vector_push(map, (struct id_run){ stored, id, 1 });
}

/** Returns 0 for a row that was left out or never was. */
static inline uint64_t id_map_get(const id_map *map, int64_t stored)
{
	size_t after = BISECT(map->items, map->count, run, run->stored <= stored);
	if (!after)
		return 0;
	const struct id_run *run = &map->items[after - 1];
	uint64_t place = (uint64_t)stored - run->stored;
	return place < run->count ? run->id + place : 0;
}
