#include "resolve/runtimes/hotspot_methods.h"

enum {
	LONGEST_SYMBOL = 1024,
	MOST_METHODS = 1 << 20,
	MOST_LINES = 1 << 16,
	BRIEF_COLLECTION_MS = 25,
	MOST_EARLIER = 16,
	HAS_LINE_TABLE = 1, // among a ConstMethod's flags
	LONG_LINE_ENTRY = 0xff,
};

void hotspot_methods_deinit(struct hotspot_methods *methods)
{
	arena_deinit(&methods->arena);
	string_pool_deinit(&methods->strings);
	vector_deinit(&methods->all);
	hash_map_deinit(&methods->ids);
	vector_deinit(&methods->words);
	hash_map_deinit(&methods->word_ids);
}

/*
 * What is on a stack survives any collection that has begun. To unload it takes a full collection,
 * or a concurrent one, which counts at its start and again at its end.
 */
void hotspot_watch_unloading(struct hotspot_methods *methods, uint64_t time)
{
	__auto_type seen = &methods->collections;
	struct remote_memory *m = methods->memory;
	if (seen->read_time >= time)
		return;
	uint64_t sample_time = m->time;
	m->time = time;
	remote_begin(m);
	uint64_t heap = remote_pointer(m, methods->layout->object_heap);
	uint64_t counts = heap + methods->layout->collections;
	bool is_collecting = remote_number(m, heap + methods->layout->is_collecting, 1);
	uint32_t all = remote_number(m, counts, 4), full = remote_number(m, counts + 4, 4);
	m->time = sample_time;
	if (m->failed)
		return;
	if (seen->is_counted && all != seen->all) {
		if (full != seen->full || all - seen->all > 1 ||
		    m->read_time - seen->last_time < BRIEF_COLLECTION_MS * NS_PER_MS)
			m->upheaval_time = m->read_time;
		seen->last_time = m->read_time;
	}
	seen->is_counted = true;
	seen->is_collecting = is_collecting;
	seen->all = all;
	seen->full = full;
	seen->read_time = m->read_time;
}

uint64_t hotspot_last_unloading(struct hotspot_methods *methods)
{
	uint64_t now = methods->memory->last_time;
	hotspot_watch_unloading(methods, now - MIN(now, SAME_MOMENT_NS));
	return methods->memory->upheaval_time;
}

static void read_symbol(struct hotspot_methods *methods, uint64_t slot, char text[LONGEST_SYMBOL])
{
	struct remote_memory *m = methods->memory;
	uint64_t symbol = remote_pointer(m, slot);
	size_t length = remote_number(m, symbol + methods->layout->symbol_length, 2);
	length = MIN(length, LONGEST_SYMBOL - 1);
	remote_read(m, symbol + methods->layout->symbol_body, text, length);
	text[length] = '\0';
}

/** The strings are the caller's to free. */
static bool read_method(struct hotspot_methods *methods, uint64_t address,
			struct hotspot_method *method, char **name, char **file)
{
	const struct hotspot_layout *l = methods->layout;
	struct remote_memory *m = methods->memory;
	remote_begin(m);
	uint64_t constant = remote_pointer(m, address + l->method_const);
	uint64_t pool = remote_pointer(m, constant + l->const_pool), entries = pool + l->pool_size;
	method->code = constant + l->const_size;
	method->code_size = remote_number(m, constant + l->const_code_size, 2);
	method->has_lines = remote_number(m, constant + l->const_flags, 1) & HAS_LINE_TABLE;

	char class[LONGEST_SYMBOL], own[LONGEST_SYMBOL], source[LONGEST_SYMBOL] = "";
	read_symbol(methods, remote_pointer(m, pool + l->pool_holder) + l->class_name, class);
	read_symbol(methods, entries + 8 * remote_number(m, constant + l->const_name, 2), own);
	uint64_t file_index = remote_number(m, pool + l->pool_file, 2);
	if (file_index)
		read_symbol(methods, entries + 8 * file_index, source);
	if (m->failed || !*class || !*own)
		return false;
	method->known_until = m->read_time;

	// A hidden class, such as a lambda's, ends in its address, which differs from run to run.
	char *suffix = strstr(class, "+0x");
	if (suffix)
		*suffix = '\0';
	const char *slash = strrchr(class, '/');
	if (*source)
		*file = mem_printf("%.*s%s", slash ? (int)(slash + 1 - class) : 0, class, source);
	for (char *at = class; (at = strchr(at, '/'));)
		*at = '.';
	*name = mem_printf("%s.%s", class, own);
	return true;
}

/** Returns what is at the address now, which is `known` if that has not changed. Or NULL. */
static struct hotspot_method *refresh(struct hotspot_methods *methods, uint64_t address,
				      struct hotspot_method *known)
{
	struct hotspot_method now = { .id = methods->all.count + 1 };
	AUTO_FREE char *name = NULL;
	AUTO_FREE char *file = NULL;
	if (!read_method(methods, address, &now, &name, &file))
		return known && remote_is_current(methods->memory, known->known_until) ? known
										       : NULL;
	uint64_t unloading_time = hotspot_last_unloading(methods);
	now.full_collections = methods->collections.full - methods->collections.is_collecting;
	// In two full collections it could have made way for another, and come back.
	bool may_be_back = known && methods->collections.full - known->full_collections > 1 &&
			   unloading_time > methods->memory->time;
	if (known && !may_be_back && known->code == now.code && known->code_size == now.code_size &&
	    !strcmp(known->name, name)) {
		known->known_until = now.known_until;
		known->full_collections = now.full_collections;
		return known;
	}
	if (now.id > MOST_METHODS)
		return NULL;
	now.name = string_pool_intern(&methods->strings, name);
	now.file = string_pool_intern(&methods->strings, file);
	now.known_from = known ? now.known_until : unloading_time;
	now.earlier = known;
	vector_push(&methods->all, arena_copy(&methods->arena, &now, sizeof(now)));
	hash_map_set(&methods->ids, address, 0, now.id);
	return *vector_last(&methods->all);
}

const struct hotspot_method *hotspot_method_at(struct hotspot_methods *methods, uint64_t address)
{
	uint32_t id = hash_map_get(&methods->ids, address, 0);
	struct hotspot_method *method = id ? methods->all.items[id - 1] : NULL;
	if (!method || !remote_is_current(methods->memory, method->known_until))
		method = refresh(methods, address, method);
	uint64_t time = methods->memory->time;
	const struct hotspot_method *then = method;
	for (int i = 0; then && then->known_from > time; i++) {
		then = then->earlier;
		if (i == MOST_EARLIER || (then && then->known_until < time))
			return NULL;
	}
	return then;
}

static uint32_t read_difference(struct hotspot_methods *methods, uint64_t *at)
{
	uint32_t zigzag = hotspot_read_compressed(methods->layout, methods->memory, at);
	return zigzag >> 1 ^ -(zigzag & 1);
}

/** The table holds differences of index and line, in no order: five and three bits, as a rule. */
static uint32_t line_at(struct hotspot_methods *methods, const struct hotspot_method *method,
			uint32_t wanted)
{
	struct remote_memory *m = methods->memory;
	remote_begin(m);
	uint64_t at = method->code + method->code_size;
	uint32_t index = 0, line = 0, best_index = 0, best_line = 0;
	for (size_t i = 0; method->has_lines && i < MOST_LINES; i++) {
		uint8_t byte = remote_number(m, at++, 1);
		if (!byte)
			break;
		index += byte == LONG_LINE_ENTRY ? read_difference(methods, &at) : byte >> 3;
		line += byte == LONG_LINE_ENTRY ? read_difference(methods, &at) : byte & 7;
		if (index <= wanted && index >= best_index) {
			best_index = index;
			best_line = line;
		}
		if (index == wanted)
			break;
	}
	return m->failed || best_line > UINT16_MAX ? 0 : best_line;
}

struct source hotspot_method_source(struct hotspot_methods *methods,
				    const struct hotspot_method *method, int32_t bytecode_index)
{
	return (struct source){ method->name, .file = method->file,
				.line = line_at(methods, method, MAX(bytecode_index, 0)) };
}

uint64_t hotspot_method_word(struct hotspot_methods *methods, const struct hotspot_method *method,
			     int32_t bytecode_index)
{
	uint32_t id = hash_map_get(&methods->word_ids, bytecode_index, method->id);
	remote_begin(methods->memory);
	if (!id) {
		struct source source = hotspot_method_source(methods, method, bytecode_index);
		uint64_t word = runtime_names_add(methods->names, RUNTIME_JAVA, &source);
		if (methods->memory->failed)
			return word;
		vector_push(&methods->words, word);
		id = methods->words.count;
		hash_map_set(&methods->word_ids, bytecode_index, method->id, id);
	}
	return methods->words.items[id - 1];
}
