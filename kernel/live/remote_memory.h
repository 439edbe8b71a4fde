/**
 * @file
 * Reads the memory of another process, which takes the right to trace it.
 */
#pragma once

#include "base/compiler.h"

enum {
	REMOTE_BLOCK_SIZE = 1024,
	REMOTE_BLOCKS = 512,
};

/** Returns how many bytes could be read, from the first on. */
size_t remote_read(int32_t tid, void *to, size_t size, uint64_t address);

/** For many small reads of memory that does not change meanwhile. It starts zeroed. */
struct remote_cache {
	int32_t tid;
	uint64_t round;
	struct remote_block {
		uint64_t number, round;
		uint8_t bytes[REMOTE_BLOCK_SIZE];
	} blocks[REMOTE_BLOCKS];
};

/** Forgets all that was read. */
void remote_cache_start(struct remote_cache *cache, int32_t tid);

/** Returns whether all of it could be read. */
bool remote_cache_read(struct remote_cache *cache, void *to, size_t size, uint64_t address);
