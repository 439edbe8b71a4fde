#include "base/hash_map.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"

struct hash_key hash_key_of(const void *data, size_t size)
{
	XXH128_hash_t hash = XXH3_128bits(data, size);
	return (struct hash_key){ hash.low64, hash.high64 };
}

void hash_map_grow(struct hash_map *map)
{
	struct hash_map old = *map;
	map->capacity = MAX(2 * old.capacity, 16);
	// Zeroed by writing: a fresh page that is read first would fault twice.
	map->slots = mem_check(mem_try_alloc_large(map->capacity * sizeof(*map->slots)));
	memset(map->slots, 0, map->capacity * sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].id)
			*hash_map_probe(map, old.slots[i].wide, old.slots[i].narrow) = old.slots[i];
	free(old.slots);
}

void hash_map_filter(struct hash_map *map, bool (*test)(void *context, uint64_t wide),
		     void *context)
{
	AUTO_HASH_MAP old = *map;
	*map = (struct hash_map){ 0 };
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].id && test(context, old.slots[i].wide))
			hash_map_set(map, old.slots[i].wide, old.slots[i].narrow, old.slots[i].id);
}

void hash_map_remove(struct hash_map *map, uint64_t wide, uint32_t narrow)
{
	if (!hash_map_get(map, wide, narrow))
		return;
	size_t mask = map->capacity - 1;
	size_t hole = hash_map_probe(map, wide, narrow) - map->slots;
	// Entries that probed past the hole move back into it, so no tombstone is needed.
	for (size_t i = (hole + 1) & mask; map->slots[i].id; i = (i + 1) & mask) {
		size_t home = hash_home(map->slots[i].wide, map->slots[i].narrow);
		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole] = (struct hash_slot){ 0 };
	map->count--;
}

void hash_map_clear(struct hash_map *map)
{
	if (map->count)
		memset(map->slots, 0, map->capacity * sizeof(*map->slots));
	map->count = 0;
}

void hash_map_deinit(struct hash_map *map)
{
	free(map->slots);
	*map = (struct hash_map){ 0 };
}
