#include "profile/model/namesakes.h"

#include <inttypes.h>

#include "resolve/symbols/demangle.h"

#define SEVERAL_OWNERS UINT32_MAX

struct namesake {
	uint32_t symbol_id;
	const char *label;	       // the profile's text
	const struct frame_row *frame; // the lowest in its own code, or NULL
	bool is_static;
	bool in_runtime;
	const char *path_end; // in a runtime: as much of its file's path as has been tried
};

typedef VECTOR(struct namesake) namesake_list;

/** Returns a longer label, which the caller frees, or NULL. */
typedef char *qualifier(const struct symbol_row *symbol, const struct namesake *namesake);

static char *with_parameters(const struct symbol_row *symbol, UNUSED const struct namesake *n)
{
	struct arena arena = { 0 };
	const char *signature = demangle_signature(&arena, symbol->linkage_name ?: "");
	char *label = signature ? mem_strdup(signature) : NULL;
	arena_deinit(&arena);
	return label;
}

static char *with_file(UNUSED const struct symbol_row *symbol, const struct namesake *n)
{
	return n->is_static && !n->in_runtime && n->frame && n->frame->file
		       ? mem_printf("%s@%s", n->label, basename(n->frame->file))
		       : NULL;
}

static char *with_path_end(const struct symbol_row *symbol, const struct namesake *n)
{
	return n->path_end ? mem_printf("%s@%s", symbol->name, n->path_end) : NULL;
}

static char *with_address(const struct symbol_row *symbol, const struct namesake *n)
{
	if (n->in_runtime)
		return NULL;
	if (!symbol->has_address && !n->frame)
		return mem_printf("%s@inlined", n->label);
	return mem_printf("%s@0x%" PRIx64, n->label,
			  symbol->has_address ? symbol->address
					      : n->frame->address - n->frame->offset);
}

static char *with_linkage_name(const struct symbol_row *symbol, const struct namesake *n)
{
	return symbol->linkage_name ? mem_printf("%s@%s", n->label, symbol->linkage_name) : NULL;
}

static uint32_t *count_of(struct hash_map *counts, const struct symbol_row *symbol,
			  const char *text)
{
	return hash_map_slot(counts, (uintptr_t)text, symbol->dso_id);
}

/** Lengthens the labels of each group that shares one, unless all would then share another. */
static void qualify(struct profile *profile, namesake_list *list, qualifier *lengthen)
{
	const struct symbol_row *symbols = profile->symbols.items;
	AUTO_HASH_MAP before = { 0 };
	AUTO_HASH_MAP after = { 0 };
	AUTO_FREE const char **longer = NEW_ARRAY(const char *, list->count);
	vector_for_each(n, list)
		++*count_of(&before, &symbols[n->symbol_id], n->label);
	vector_for_each(n, list) {
		const struct symbol_row *symbol = &symbols[n->symbol_id];
		AUTO_FREE char *label =
			*count_of(&before, symbol, n->label) > 1 ? lengthen(symbol, n) : NULL;
		longer[n - list->items] = profile_text(profile, label) ?: n->label;
		++*count_of(&after, symbol, longer[n - list->items]);
	}
	vector_for_each(n, list) {
		const struct symbol_row *symbol = &symbols[n->symbol_id];
		if (*count_of(&after, symbol, longer[n - list->items]) <
		    *count_of(&before, symbol, n->label))
			n->label = longer[n - list->items];
	}
}

/** Many of a runtime's files have one name, such as __init__.py, so folders are added in turn. */
static void qualify_by_paths(struct profile *profile, namesake_list *list)
{
	for (bool grew = true; grew;) {
		grew = false;
		vector_for_each(n, list) {
			const char *path = n->in_runtime && n->frame ? n->frame->file : NULL;
			if (!path || n->path_end == path)
				continue;
			size_t rest = n->path_end ? (size_t)(n->path_end - path) - 1 : strlen(path);
			const char *slash = memrchr(path, '/', rest);
			n->path_end = slash ? slash + 1 : path;
			grew = true;
		}
		if (grew)
			qualify(profile, list, with_path_end);
	}
}

static void find_namesakes(const struct profile *profile, namesake_list *list)
{
	const struct symbol_row *symbols = profile->symbols.items;
	AUTO_HASH_MAP names = { 0 };
	for (uint32_t id = 1; id < profile->symbols.count; id++)
		if (profile_has_row(profile, TABLE_SYMBOLS, id))
			++*count_of(&names, &symbols[id], symbols[id].name);
	AUTO_HASH_MAP linkage_names = { 0 };
	for (uint32_t id = 1; id < profile->symbols.count; id++) {
		const struct symbol_row *symbol = &symbols[id];
		if (!profile_has_row(profile, TABLE_SYMBOLS, id) ||
		    *count_of(&names, symbol, symbol->name) < 2)
			continue;
		vector_push(list, (struct namesake){ id, symbol->name,
						     .in_runtime = profile_is_runtime(
							     profile, symbol->dso_id) });
		++*count_of(&linkage_names, symbol, symbol->linkage_name ?: symbol->name);
	}
	vector_for_each(n, list) {
		const struct symbol_row *symbol = &symbols[n->symbol_id];
		n->is_static =
			*count_of(&linkage_names, symbol, symbol->linkage_name ?: symbol->name) > 1;
	}
}

/** Not so for an inlined copy, or for a clone of a function whose own address is known. */
static bool is_in_own_code(const struct profile *profile, const struct frame_row *frame)
{
	const struct symbol_row *symbol = &profile->symbols.items[frame->symbol_id];
	return !frame->inlined &&
	       (!symbol->has_address || profile_is_runtime(profile, frame->dso_id) ||
		frame->address - frame->offset == symbol->address);
}

static void find_frames(const struct profile *profile, namesake_list *list)
{
	AUTO_FREE struct namesake **by_symbol =
		NEW_ARRAY(struct namesake *, profile->symbols.count);
	vector_for_each(n, list)
		by_symbol[n->symbol_id] = n;
	for (uint32_t id = 1; list->count && id < profile->frames.count; id++) {
		const struct frame_row *frame = &profile->frames.items[id];
		struct namesake *n = by_symbol[frame->symbol_id];
		if (n && is_in_own_code(profile, frame) &&
		    profile_has_row(profile, TABLE_FRAMES, id) &&
		    (!n->frame || frame->address < n->frame->address))
			n->frame = frame;
	}
}

static uint32_t *owner_of(struct hash_map *owners, const struct symbol_row *symbol,
			  const char *file)
{
	struct hash_key key = { (uintptr_t)(symbol->linkage_name ?: symbol->name), symbol->dso_id };
	key = hash_key_with(key, (uintptr_t)file);
	return hash_map_slot(owners, key.wide, key.narrow);
}

/** Inlined copies and clones were all given to the first of their name. Their files tell whose. */
static void return_copies(struct profile *profile, const namesake_list *list)
{
	const struct symbol_row *symbols = profile->symbols.items;
	AUTO_HASH_MAP owners = { 0 };
	AUTO_FREE id_set statics = { 0 };
	vector_for_each(n, list) {
		if (!n->is_static)
			continue;
		id_set_add(&statics, n->symbol_id);
		if (!n->frame || !n->frame->file)
			continue;
		uint32_t *owner = owner_of(&owners, &symbols[n->symbol_id], n->frame->file);
		*owner = *owner ? SEVERAL_OWNERS : n->symbol_id;
	}
	for (size_t id = 1; statics.count && id < profile->frames.count; id++) {
		struct frame_row *frame = &profile->frames.items[id];
		const struct symbol_row *symbol = &symbols[frame->symbol_id];
		if (!id_set_has(&statics, frame->symbol_id) || is_in_own_code(profile, frame))
			continue;
		uint32_t owner = *owner_of(&owners, symbol, frame->file);
		if (owner && owner != SEVERAL_OWNERS)
			frame->symbol_id = owner;
	}
}

void namesakes_label(struct profile *profile)
{
	static qualifier *const qualifiers[] = { with_parameters, with_file, with_address,
						 with_linkage_name };
	AUTO_FREE namesake_list list = { 0 };
	find_namesakes(profile, &list);
	find_frames(profile, &list);
	return_copies(profile, &list);
	qualify_by_paths(profile, &list);
	for (size_t i = 0; list.count && i < ARRAY_SIZE(qualifiers); i++)
		qualify(profile, &list, qualifiers[i]);
	vector_for_each(symbol, &profile->symbols)
		symbol->label = NULL;
	vector_for_each(n, &list) {
		// The plain name stands for all of them, so none may keep it.
		struct symbol_row *symbol = &profile->symbols.items[n->symbol_id];
		AUTO_FREE char *last = n->label == symbol->name ? with_address(symbol, n) : NULL;
		symbol->label = profile_text(profile, last) ?: n->label;
	}
}

void namesakes_find_static(const struct profile *profile, id_set *symbols)
{
	AUTO_FREE namesake_list list = { 0 };
	find_namesakes(profile, &list);
	vector_for_each(n, &list)
		if (n->is_static)
			id_set_add(symbols, n->symbol_id);
}
