#include "format/names.h"

const char *name_quality_text(enum name_quality quality)
{
	static const char *const texts[NAME_QUALITY_COUNT] = {
		[NAMES_NO_FILE] = "not found",	   [NAMES_WRONG_FILE] = "another build",
		[NAMES_UNREADABLE] = "unreadable", [NAMES_EXPORTS_ONLY] = "stripped",
		[NAMES_FUNCTIONS] = "functions",   [NAMES_LINES] = "lines",
	};
	return quality < NAME_QUALITY_COUNT ? texts[quality] : NULL;
}

char *debug_error_describe(const char *path, const char *debug_error)
{
	return mem_printf("cannot read all debug information of %s: %s", path, debug_error);
}

struct hash_key file_identity_key(const struct file_identity *file)
{
	struct hash_key key = hash_key_of(file->path, strlen(file->path));
	key = hash_key_with(key, hash_key_of(file->build_id.bytes, file->build_id.size).wide);
	key = hash_key_with(key, (uint64_t)file->major << 32 | file->minor);
	return hash_key_with(hash_key_with(key, file->inode), file->generation);
}

static struct stored_names *add_by_key(struct name_store *store, struct hash_key key, bool is_jit)
{
	uint32_t *id = hash_map_slot(&store->ids, key.wide, key.narrow);
	if (!*id) {
		struct stored_names *names =
			*vector_push(&store->binaries, NEW(struct stored_names));
		names->key = key;
		names->is_jit = is_jit;
		*id = store->binaries.count;
	}
	return store->binaries.items[*id - 1];
}

struct stored_names *name_store_add(struct name_store *store, const struct file_identity *file)
{
	return add_by_key(store, file_identity_key(file), !strcmp(file->path, JIT_PATH));
}

const struct source *source_copy(const struct source *source, struct arena *arena,
				 struct string_pool *strings)
{
	const struct source *first = NULL;
	for (const struct source **link = &first; source; source = source->caller) {
		struct source *copy =
			ARENA_NEW(arena, struct source, string_pool_intern(strings, source->name),
				  string_pool_intern(strings, source->linkage_name),
				  string_pool_intern(strings, source->file), source->line);
		*link = copy;
		link = &copy->caller;
	}
	return first;
}

static void merge_binary(struct name_store *store, const struct stored_names *from,
			 struct hash_map *functions)
{
	struct stored_names *to = add_by_key(store, from->key, from->is_jit);
	if (from->quality >= to->quality) {
		to->quality = from->quality;
		to->build_id = from->build_id;
		to->debug_error = string_pool_intern(&store->strings, from->debug_error);
	}
	vector_for_each(each, &from->functions) {
		struct function function = *each;
		function.name = string_pool_intern(&store->strings, function.name);
		function.linkage_name = string_pool_intern(&store->strings, function.linkage_name);
		struct hash_key key =
			hash_key_with(hash_key_with(from->key, function.start), function.time);
		key = hash_key_with(hash_key_with(key, function.size),
				    (uintptr_t)(function.name ?: function.linkage_name));
		if (!(*hash_map_slot(functions, key.wide, key.narrow))++)
			vector_push(&to->functions, function);
	}
	for (size_t i = 0; i < from->source_ids.capacity; i++) {
		const struct hash_slot *slot = &from->source_ids.slots[i];
		if (!slot->id || hash_map_get(&to->source_ids, slot->wide, slot->narrow))
			continue;
		vector_push(&to->sources, source_copy(from->sources.items[slot->id - 1],
						      &store->arena, &store->strings));
		hash_map_set(&to->source_ids, slot->wide, slot->narrow, to->sources.count);
	}
}

void name_store_merge(struct name_store *store, const struct name_store *other,
		      struct hash_map *functions)
{
	vector_for_each(names, &other->binaries)
		merge_binary(store, *names, functions);
}

const struct stored_names *name_store_find(const struct name_store *store,
					   const struct file_identity *file)
{
	const struct file_identity candidates[] = { *file, { .path = file->path } };
	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		struct hash_key key = file_identity_key(&candidates[i]);
		uint32_t id = hash_map_get(&store->ids, key.wide, key.narrow);
		if (id)
			return store->binaries.items[id - 1];
	}
	return NULL;
}

void name_store_forget_jit(struct name_store *store)
{
	vector_for_each(names, &store->binaries)
		if ((*names)->is_jit)
			(*names)->functions.count = 0;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->time, b->time);
}

void name_store_sort(struct name_store *store)
{
	vector_for_each(names, &store->binaries)
		vector_sort(&(*names)->functions, compare_functions);
}

void name_store_deinit(struct name_store *store)
{
	vector_for_each(names, &store->binaries) {
		vector_deinit(&(*names)->functions);
		hash_map_deinit(&(*names)->source_ids);
		vector_deinit(&(*names)->sources);
		free(*names);
	}
	vector_deinit(&store->binaries);
	hash_map_deinit(&store->ids);
	string_pool_deinit(&store->strings);
	arena_deinit(&store->arena);
}

static struct hash_key source_key(uint64_t address, uint64_t time)
{
	return hash_key_with((struct hash_key){ .wide = address }, time);
}

void stored_names_add_source(struct stored_names *names, uint64_t address, uint64_t time,
			     const struct source *source)
{
	struct hash_key key = source_key(address, time);
	vector_push(&names->sources, source);
	hash_map_set(&names->source_ids, key.wide, key.narrow, names->sources.count);
}

const struct source *stored_names_find_source(const struct stored_names *names, uint64_t address,
					      uint64_t time)
{
	struct hash_key key = source_key(address, time);
	uint32_t id = hash_map_get(&names->source_ids, key.wide, key.narrow);
	return id ? names->sources.items[id - 1] : NULL;
}
