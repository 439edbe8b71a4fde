#include "base/string_pool.h"

#include <string.h>

uint32_t string_pool_add_bytes(struct string_pool *pool, const void *data, size_t size)
{
	struct hash_key key = hash_key_of(data, size);
	uint32_t *id = hash_map_slot(&pool->ids, key.wide, key.narrow);
	if (!*id) {
		struct span copy = { arena_copy(&pool->arena, data, size), size };
		vector_push(&pool->strings, copy);
		*id = pool->strings.count;
	}
	return *id;
}

uint32_t string_pool_add(struct string_pool *pool, const char *text)
{
	return text ? string_pool_add_bytes(pool, text, strlen(text)) : 0;
}

uint32_t string_pool_find(const struct string_pool *pool, const char *text)
{
	struct hash_key key = hash_key_of(text, strlen(text));
	return hash_map_get(&pool->ids, key.wide, key.narrow);
}

void string_pool_deinit(struct string_pool *pool)
{
	arena_deinit(&pool->arena);
	hash_map_deinit(&pool->ids);
	vector_deinit(&pool->strings);
}
