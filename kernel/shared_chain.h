/**
 * @file
 * A call chain that many samples have, so that it is hashed once and never copied.
 *
 * It lies in a pool, which lasts while anybody holds it. One thread at a time holds and releases.
 */
#pragma once

#include "base/arena.h"
#include "base/hash_map.h"
#include "base/memory.h"

struct chain_pool {
	size_t holds;
	struct arena arena;
};

struct shared_chain {
	struct chain_pool *pool;
	struct hash_key key; // of its bytes
	uint64_t ip;
	size_t size;
	uint8_t bytes[];
};

static inline struct chain_pool *chain_pool_hold(struct chain_pool *pool)
{
	pool->holds++;
	return pool;
}

static inline void chain_pool_release(struct chain_pool *pool)
{
	if (!pool || --pool->holds)
		return;
	arena_deinit(&pool->arena);
	free(pool);
}
