#include "profile/model/namesakes.h"

#include <inttypes.h>

#include "resolve/symbols/demangle.h"

struct namesake {
	uint32_t symbol_id;
	const char *label;	       // the profile's text
	const struct frame_row *frame; // its lowest that is not inlined, or NULL
	bool is_static;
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
	return n->is_static && n->frame && n->frame->file
		       ? mem_printf("%s@%s", n->label, basename(n->frame->file))
		       : NULL;
}

static char *with_address(const struct symbol_row *symbol, const struct namesake *n)
{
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
		vector_push(list, (struct namesake){ id, symbol->name });
		++*count_of(&linkage_names, symbol, symbol->linkage_name ?: symbol->name);
	}
	vector_for_each(n, list) {
		const struct symbol_row *symbol = &symbols[n->symbol_id];
		n->is_static =
			*count_of(&linkage_names, symbol, symbol->linkage_name ?: symbol->name) > 1;
	}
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
		if (n && !frame->inlined && profile_has_row(profile, TABLE_FRAMES, id) &&
		    (!n->frame || frame->address < n->frame->address))
			n->frame = frame;
	}
}

void namesakes_label(struct profile *profile)
{
	static qualifier *const qualifiers[] = { with_parameters, with_file, with_address,
						 with_linkage_name };
	AUTO_FREE namesake_list list = { 0 };
	find_namesakes(profile, &list);
	find_frames(profile, &list);
	for (size_t i = 0; list.count && i < ARRAY_SIZE(qualifiers); i++)
		qualify(profile, &list, qualifiers[i]);
	vector_for_each(symbol, &profile->symbols)
		symbol->label = NULL;
	vector_for_each(n, &list)
		profile->symbols.items[n->symbol_id].label = n->label;
}

void namesakes_find_static(const struct profile *profile, id_set *symbols)
{
	AUTO_FREE namesake_list list = { 0 };
	find_namesakes(profile, &list);
	vector_for_each(n, &list)
		if (n->is_static)
			id_set_add(symbols, n->symbol_id);
}
