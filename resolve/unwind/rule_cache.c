#include "resolve/unwind/rule_cache.h"

void rule_cache_deinit(struct rule_cache *cache)
{
	vector_for_each(tables, &cache->tables)
		unwind_tables_destroy(*tables);
	vector_deinit(&cache->tables);
	vector_deinit(&cache->rules);
	hash_map_deinit(&cache->ids);
	arena_deinit(&cache->arena);
}

const struct rule *rule_cache_find_mapped(struct rule_cache *cache,
					  const struct address_space *space,
					  const struct architecture *arch, uint64_t address,
					  bool is_return)
{
	static const struct rule unmapped = { RULE_UNMAPPED }, none = { RULE_NONE };
	const struct mapping *mapping = address_space_find(space, address - is_return);
	if (!mapping || !mapping->executable)
		return &unmapped;
	struct binary *binary = mapping->binary;
	if (!binary_has_offsets(binary))
		return &none;

	uint64_t offset = mapping_translate(mapping, address);
	uint32_t *id =
		hash_map_slot(&cache->ids, offset, binary->id << 2 | rule_variant(arch, is_return));
	if (!*id) {
		struct unwind_tables **tables = vector_at(&cache->tables, binary->id);
		if (!*tables)
			*tables = unwind_tables_create(binary);
		vector_push(&cache->rules,
			    unwind_tables_rule(*tables, arch, offset, is_return, &cache->arena));
		*id = cache->rules.count;
	}
	return cache->rules.items[*id - 1];
}
