/**
 * @file
 * From the row ids of a stored table to those that its rows have once they are imported.
 */
#pragma once

#include "base/vector.h"

/** Zeroed, it is empty. Stored ids nearly always count from 1, and are then found at once. */
typedef VECTOR(struct id_pair {
	int64_t stored;
	uint64_t imported;
}) id_map;

/** Stored ids must come in ascending order, or they are not found again. */
static inline void id_map_add(id_map *map, int64_t stored, uint64_t imported)
{
	vector_push(map, (struct id_pair){ stored, imported });
}

/** Returns 0 for a row that was left out or never was. */
static inline uint64_t id_map_get(const id_map *map, int64_t stored)
{
	size_t at = (uint64_t)stored - 1;
	if (at >= map->count || map->items[at].stored != stored)
		at = BISECT(map->items, map->count, pair, pair->stored < stored);
	return at < map->count && map->items[at].stored == stored ? map->items[at].imported : 0;
}
