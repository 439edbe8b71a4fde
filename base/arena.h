/**
 * @file
 * Many small objects that never move and are released together. A zeroed arena is empty.
 */
#pragma once

#include "base/compiler.h"

struct arena {
	struct arena_chunk *chunks;
	uint8_t *next;
	size_t left;
	size_t size; // of all chunks
};

/** Uninitialised bytes, aligned to 8. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/** A copy with a NUL after it. */
void *arena_copy(struct arena *arena, const void *data, size_t size)
	__attribute__((returns_nonnull));

/** Passes NULL through. */
char *arena_strdup(struct arena *arena, const char *text);

/** An object with the given initialisers: `ARENA_NEW(arena, struct point, .x = 1)`. */
#define ARENA_NEW(arena, type, ...)                               \
	({                                                        \
		type *object_ = arena_alloc(arena, sizeof(type)); \
		*object_ = (type){ __VA_ARGS__ };                 \
		object_;                                          \
	})

void arena_deinit(struct arena *arena);
