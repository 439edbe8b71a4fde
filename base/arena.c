#include "base/arena.h"

#include <string.h>

#include "base/memory.h"

enum {
	SMALLEST_CHUNK = 1024,
	LARGEST_CHUNK = 1 << 20,
};

struct arena_chunk {
	struct arena_chunk *previous;
	_Alignas(8) uint8_t bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
	size = ALIGN_UP(MAX(size, 1), 8);
	if (size > arena->left) {
		size_t usual = MIN(arena->size + SMALLEST_CHUNK, LARGEST_CHUNK);
		arena->left = MAX(size, usual);
		struct arena_chunk *chunk = mem_alloc(sizeof(*chunk) + arena->left);
		chunk->previous = arena->chunks;
		arena->chunks = chunk;
		arena->next = chunk->bytes;
		arena->size += arena->left;
	}
	void *object = arena->next;
	arena->next += size;
	arena->left -= size;
	return object;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	char *copy = arena_alloc(arena, size + 1);
	if (size)
		memcpy(copy, data, size);
	copy[size] = 0;
	return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

void arena_deinit(struct arena *arena)
{
	while (arena->chunks) {
		struct arena_chunk *chunk = arena->chunks;
		arena->chunks = chunk->previous;
		free(chunk);
	}
	*arena = (struct arena){ 0 };
}
