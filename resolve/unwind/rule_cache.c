#include "resolve/unwind/rule_cache.h"

#include "resolve/binaries/binary_file.h"
#include "resolve/unwind/epilogue.h"

enum {
	GENERATED_CODE_READ = 256, // bytes, in which a return is sought
	MAX_FRAMED = 1 << 17,
};

/** Beside those of rule_variant(): the rule from the epilogue, for code whose table is wrong. */
#define INFERRED 4

struct binary_rules {
	struct unwind_tables *tables;	   // made on first use
	struct hash_map ids;		   // by offset and variant
	VECTOR(const struct rule *) rules; // by id - 1
	struct arena arena;
};

static void binary_rules_destroy(struct binary_rules *own)
{
	if (!own)
		return;
	unwind_tables_destroy(own->tables);
	hash_map_deinit(&own->ids);
	vector_deinit(&own->rules);
	arena_deinit(&own->arena);
	free(own);
}

static struct binary_rules *rules_of(struct rule_cache *cache, const struct binary *binary)
{
	return id_table_get(&cache->binaries, binary->id)
		       ?: id_table_add(&cache->binaries, binary->id, NEW(struct binary_rules));
}

void rule_cache_forget(struct rule_cache *cache, const struct binary *binary)
{
	binary_rules_destroy(id_table_remove(&cache->binaries, binary->id));
}

void rule_cache_deinit(struct rule_cache *cache)
{
	vector_for_each(entry, &cache->binaries.entries)
		binary_rules_destroy(entry->item);
	id_table_deinit(&cache->binaries);
	hash_map_deinit(&cache->framed);
	epilogue_finder_destroy(cache->epilogues);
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
	struct binary_rules *own = rules_of(cache, binary);
	uint32_t *id = hash_map_slot(&own->ids, offset, rule_variant(arch, is_return));
	if (!*id) {
		own->tables = own->tables ?: unwind_tables_create(binary);
		vector_push(&own->rules,
			    unwind_tables_rule(own->tables, arch, offset, is_return, &own->arena));
		*id = own->rules.count;
	}
	return own->rules.items[*id - 1];
}

static void draft_from_epilogue(struct rule_cache *cache, struct span code, uint64_t offset,
				bool is_return, struct rule *draft)
{
	if (!cache->epilogues)
		cache->epilogues = epilogue_finder_create();
	*draft = (struct rule){ RULE_NONE };
	epilogue_draft_rule(cache->epilogues, code, offset, is_return, &cache->arena, draft);
}

const struct rule *rule_cache_infer(struct rule_cache *cache, const struct address_space *space,
				    uint64_t address)
{
	const struct mapping *mapping = address_space_find(space, address);
	const struct elf_image *image = mapping ? binary_image(mapping->binary) : NULL;
	if (!image)
		return NULL;
	uint64_t offset = mapping_translate(mapping, address);
	struct binary_rules *own = rules_of(cache, mapping->binary);
	uint32_t *id = hash_map_slot(&own->ids, offset, INFERRED);
	if (!*id) {
		union rule_draft draft;
		draft_from_epilogue(cache,
				    elf_image_is_intact(image) ? image->bytes : (struct span){ 0 },
				    offset, false, &draft.rule);
		size_t size = sizeof(draft.rule) + draft.rule.count * sizeof(*draft.rule.saved);
		vector_push(&own->rules, arena_copy(&own->arena, &draft, size));
		*id = own->rules.count;
	}
	const struct rule *rule = own->rules.items[*id - 1];
	return rule->count ? rule : NULL;
}

bool rule_cache_draft_frameless(struct rule_cache *cache, const struct address_space *space,
				uint64_t address, bool is_return, struct rule *draft)
{
	const struct architecture *arch = &x86_64_architecture;
	if (!space->jit)
		return false;
	uint64_t context = space->jit->id << 2 | rule_variant(arch, is_return);
	if (hash_map_get(&cache->framed, address, context))
		return false;
	const struct mapping *mapping = address_space_find(space, address);
	if (!mapping || mapping->binary->kind != BINARY_JIT)
		return false;

	uint8_t bytes[GENERATED_CODE_READ];
	struct span code = { bytes, MIN(sizeof(bytes), mapping->end - address) };
	if (!binary_read_jit_code(space->jit, address, bytes, code.size))
		code.size = 0;
	draft_from_epilogue(cache, code, 0, is_return, draft);
	if (draft->count && draft->cfa.base == arch->sp && !rule_location(draft, arch->fp))
		return true;
	if (cache->framed.count == MAX_FRAMED)
		hash_map_clear(&cache->framed);
	hash_map_set(&cache->framed, address, context, true);
	return false;
}
