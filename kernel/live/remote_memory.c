#include "kernel/live/remote_memory.h"

#include <string.h>
#include <sys/uio.h>

size_t remote_read(int32_t tid, void *to, size_t size, uint64_t address)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	struct iovec ours = { to, size }, theirs = { (void *)(uintptr_t)address, size };
	ssize_t copied = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);
	return copied > 0 ? copied : 0;
}

void remote_cache_start(struct remote_cache *cache, int32_t tid)
{
	cache->tid = tid;
	cache->round++;
}

bool remote_cache_read(struct remote_cache *cache, void *to, size_t size, uint64_t address)
{
	for (size_t done = 0, part; done < size; done += part, address += part) {
		uint64_t number = address / REMOTE_BLOCK_SIZE, offset = address % REMOTE_BLOCK_SIZE;
		struct remote_block *block = &cache->blocks[number % REMOTE_BLOCKS];
		if (block->number != number || block->round != cache->round) {
			// A block lies within a page, so it is read whole or not at all.
			if (!remote_read(cache->tid, block->bytes, REMOTE_BLOCK_SIZE,
					 address - offset))
				return false;
			block->number = number;
			block->round = cache->round;
		}
		part = MIN(size - done, REMOTE_BLOCK_SIZE - offset);
		memcpy((uint8_t *)to + done, block->bytes + offset, part);
	}
	return true;
}
