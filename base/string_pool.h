/**
 * @file
 * Keeps one copy of each distinct string, and numbers them from 1 in order of arrival.
 *
 * Copies never move and end in a NUL, though they may hold others. Id 0 stands for NULL. A zeroed
 * pool is empty.
 */
#pragma once

#include "base/arena.h"
#include "base/hash_map.h"
#include "base/vector.h"

struct string_pool {
	struct arena arena;
	struct hash_map ids;
	VECTOR(struct span) strings; // by id - 1
};

uint32_t string_pool_add_bytes(struct string_pool *pool, const void *data, size_t size);
uint32_t string_pool_add(struct string_pool *pool, const char *text);

/** Returns the id of a string that was added, or 0. */
uint32_t string_pool_find(const struct string_pool *pool, const char *text);

static inline struct span string_pool_span(const struct string_pool *pool, uint32_t id)
{
	return id ? pool->strings.items[id - 1] : (struct span){ 0 };
}

static inline const char *string_pool_text(const struct string_pool *pool, uint32_t id)
{
	return (const char *)string_pool_span(pool, id).data;
}

/** The pool's copy of the text, so that equal strings have equal pointers. */
static inline const char *string_pool_intern(struct string_pool *pool, const char *text)
{
	return string_pool_text(pool, string_pool_add(pool, text));
}

void string_pool_deinit(struct string_pool *pool);
