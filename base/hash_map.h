/**
 * @file
 * The hash map: from a 96-bit key to a non-zero 32-bit id, which usually indexes a vector.
 *
 * A key is a wide and a narrow integer, such as an address and the id of its binary. Longer keys
 * go through hash_key_of(). A zeroed map is empty. It offers no iteration, since its order
 * differs from run to run.
 */
#pragma once

#include "base/compiler.h"

struct hash_key {
	uint64_t wide;
	uint32_t narrow;
};

struct hash_slot {
	uint64_t wide;
	uint32_t narrow;
	uint32_t id; // 0 in an empty slot
};

struct hash_map {
	struct hash_slot *slots;
	size_t capacity; // a power of two
	size_t count;
};

/** A hash that is used as the key itself: at 96 bits, a collision is less likely than a memory
 * fault. */
struct hash_key hash_key_of(const void *data, size_t size);

static inline uint64_t hash_mix(uint64_t a, uint64_t b)
{
	uint64_t mixed = (a ^ b * UINT64_C(0x9e3779b97f4a7c15)) * UINT64_C(0xd6e8feb86659fd93);
	mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
	return mixed ^ mixed >> 32;
}

/** An index into a direct-mapped cache. */
static inline size_t hash_top_bits(uint64_t word, unsigned bits)
{
	return word * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/** The key of a hashed sequence with one more word. */
static inline struct hash_key hash_key_with(struct hash_key key, uint64_t word)
{
	uint64_t wide = hash_mix(key.wide, word);
	return (struct hash_key){ wide, (key.narrow ^ word ^ word >> 32) * 0x9e3779b1U + wide };
}

/**
 * Where a key's search starts, before masking. A code address, which ASLR varies, seeds the hash,
 * so a forged file cannot choose keys that all collide.
 */
static inline size_t hash_home(uint64_t wide, uint32_t narrow)
{
	return hash_mix(wide + (uintptr_t)hash_key_of, narrow);
}

static inline struct hash_slot *hash_map_probe(const struct hash_map *map, uint64_t wide,
					       uint32_t narrow)
{
	for (size_t i = hash_home(wide, narrow);; i++) {
		struct hash_slot *slot = &map->slots[i & (map->capacity - 1)];
		if ((slot->wide == wide && slot->narrow == narrow) || !slot->id)
			return slot;
	}
}

/** Returns the key's id, or 0. */
static inline uint32_t hash_map_get(const struct hash_map *map, uint64_t wide, uint32_t narrow)
{
	return map->count ? hash_map_probe(map, wide, narrow)->id : 0;
}

/** Starts to load the key's slot, for a lookup that will come soon. */
static inline void hash_map_prefetch(const struct hash_map *map, uint64_t wide, uint32_t narrow)
{
	if (map->count)
		PREFETCH(&map->slots[hash_home(wide, narrow) & (map->capacity - 1)]);
}

void hash_map_grow(struct hash_map *map);

/**
 * Points to the key's id. If that is 0 the key is new, and the caller must store a non-zero id
 * there before the map is used again.
 */
static inline uint32_t *hash_map_slot(struct hash_map *map, uint64_t wide, uint32_t narrow)
{
	if (unlikely(map->count * 8 >= map->capacity * 5))
		hash_map_grow(map);
	struct hash_slot *slot = hash_map_probe(map, wide, narrow);
	if (!slot->id) {
		slot->wide = wide;
		slot->narrow = narrow;
		map->count++;
	}
	return &slot->id;
}

static inline void hash_map_set(struct hash_map *map, uint64_t wide, uint32_t narrow, uint32_t id)
{
	*hash_map_slot(map, wide, narrow) = id;
}

void hash_map_remove(struct hash_map *map, uint64_t wide, uint32_t narrow);

/** Keeps the entries whose `wide` passes the test, which must not depend on their order. */
void hash_map_filter(struct hash_map *map, bool (*test)(void *context, uint64_t wide),
		     void *context);

/** Empties the map but keeps its memory. */
void hash_map_clear(struct hash_map *map);

void hash_map_deinit(struct hash_map *map);

#define AUTO_HASH_MAP CLEANUP(hash_map_deinit) struct hash_map
