#include "resolve/symbols/symbol_table.h"

#include "base/buffer.h"
#include "base/text.h"
#include "resolve/symbols/demangle.h"

enum {
	MAX_LISTED_NAMES = 4
};

/* The symbols that start at one address. */
struct aliases {
	const struct range *first, *after;
	uint64_t end;
	bool are_labels;
};

void symbol_table_add(struct symbol_table *table, uint64_t start, uint64_t end,
		      struct symbol symbol)
{
	vector_push(&table->symbols, symbol);
	range_map_add(&table->extents, start, end, table->symbols.count);
}

static const struct symbol *symbol_of(const struct symbol_table *table, const struct range *extent)
{
	return &table->symbols.items[extent->id - 1];
}

static struct aliases aliases_from(const struct symbol_table *table, size_t index)
{
	const struct range *first = &table->extents.ranges.items[index], *next = first;
	const struct range *last = vector_last(&table->extents.ranges);
	uint64_t sized_end = 0, label_end = 0;
	for (; next <= last && next->start == first->start; next++) {
		uint64_t *end = symbol_of(table, next)->is_label ? &label_end : &sized_end;
		*end = MAX(*end, next->end);
	}
	if (next <= last)
		label_end = MIN(label_end, next->start);
	return (struct aliases){ first, next, sized_end ?: label_end, !sized_end };
}

void symbol_table_finish(struct symbol_table *table)
{
	range_map_sort(&table->extents);
	uint64_t covered_until = 0;
	for (size_t i = 0; i < table->extents.ranges.count;) {
		struct aliases aliases = aliases_from(table, i);
		if (!aliases.are_labels || aliases.first->start >= covered_until)
			range_map_add(&table->functions, aliases.first->start, aliases.end, i + 1);
		if (!aliases.are_labels)
			covered_until = MAX(covered_until, aliases.end);
		i += aliases.after - aliases.first;
	}
	range_map_finish(&table->functions);
}

static size_t unversioned_size(const char *name)
{
	return strcspn(name, "@");
}

/* `f@@V2` is the current version of `f`, and `f@V1` an old one. */
static enum symbol_rank rank_of(const struct symbol *symbol)
{
	const char *version = symbol->name + unversioned_size(symbol->name);
	return version[0] && version[1] != '@' ? MIN(symbol->rank, SYMBOL_OBSOLETE) : symbol->rank;
}

/*
 * Positive if a programmer more likely wrote `a`. Underscores count for more than weakness because
 * a C library exports `read` as a weak alias of `__read`, but `index` as one of `strchr`.
 */
static int compare_aliases(const struct symbol *a, const struct symbol *b)
{
	enum symbol_rank a_rank = rank_of(a), b_rank = rank_of(b);
	const int criteria[] = {
		COMPARE(b->is_label, a->is_label),
		COMPARE(MIN(a_rank, SYMBOL_WEAK), MIN(b_rank, SYMBOL_WEAK)),
		COMPARE(strspn(b->name, "_"), strspn(a->name, "_")),
		COMPARE(a_rank, b_rank),
		COMPARE(unversioned_size(b->name), unversioned_size(a->name)),
	};
	for (size_t i = 0; i < ARRAY_SIZE(criteria); i++)
		if (criteria[i])
			return criteria[i];
	return strcmp(b->name, a->name);
}

static const struct symbol *best_alias(const struct symbol_table *table,
				       const struct aliases *aliases, bool indirect)
{
	const struct symbol *best = symbol_of(table, aliases->first);
	for (const struct range *extent = aliases->first + 1; extent < aliases->after; extent++) {
		const struct symbol *other = symbol_of(table, extent);
		if (other->is_indirect != best->is_indirect ? other->is_indirect == indirect
							    : compare_aliases(other, best) > 0)
			best = other;
	}
	return best;
}

static void name_function(struct symbol_table *table, const struct symbol *symbol,
			  struct function *function)
{
	// Within the GNU C library a function goes by this prefix, and its parts by no other name.
	const char *text =
		symbol->name + (text_starts_with(symbol->name, "__GI_") ? strlen("__GI_") : 0);
	int size = MIN(unversioned_size(text), MAX_NAME_SIZE);
	AUTO_FREE char *name = mem_printf("%.*s%s", size, text, symbol->is_stub ? "@plt" : "");
	if (!table->verbatim) {
		demangle_function(&table->arena, name, function);
		return;
	}
	function->name = name_copy(&table->arena, name, SIZE_MAX);
	demangle_if_mangled(&table->arena, function);
}

static bool is_reserved_form(const char *form, const char *name)
{
	return form[0] == '_' && strstr(form, name + strspn(name, "_"));
}

/*
 * Nothing in a symbol table tells a folded function from an alias, so this goes by custom: in C an
 * alias is a reserved form of the name, as `__libc_read` is of `read`. A weak name may be either.
 */
static bool is_customary_alias(const struct symbol *symbol, const struct function *function,
			       const char *shown)
{
	if (symbol->is_label || symbol->is_indirect || rank_of(symbol) == SYMBOL_OBSOLETE)
		return true;
	return !function->linkage_name &&
	       (is_reserved_form(function->name, shown) || is_reserved_form(shown, function->name));
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Renames a function `a | b` if its code is that of others too. */
static void list_folded(struct symbol_table *table, const struct aliases *aliases,
			struct function *function)
{
	VECTOR(const char *) names = { 0 };
	vector_push(&names, function->name);
	for (const struct range *extent = aliases->first; extent < aliases->after; extent++) {
		struct function other;
		name_function(table, symbol_of(table, extent), &other);
		if (!is_customary_alias(symbol_of(table, extent), &other, function->name))
			vector_push(&names, other.name);
	}
	qsort(names.items, names.count, sizeof(*names.items), compare_names);
	AUTO_BUFFER list = { 0 };
	size_t count = 0;
	for (size_t i = 0; i < names.count; i++)
		if ((!i || strcmp(names.items[i - 1], names.items[i]) != 0) &&
		    count++ < MAX_LISTED_NAMES)
			buffer_printf(&list, "%s%s", i ? " | " : "", names.items[i]);
	if (count > MAX_LISTED_NAMES)
		buffer_printf(&list, " | %zu more", count - MAX_LISTED_NAMES);
	if (count > 1) {
		function->name = name_copy(&table->arena, buffer_text(&list), list.size);
		function->linkage_name = NULL;
	}
	vector_deinit(&names);
}

const struct function *symbol_table_find(struct symbol_table *table, uint64_t address,
					 uint64_t callers_address)
{
	uint32_t id = range_map_find(&table->functions, address);
	if (!id)
		return NULL;
	uint32_t *hit_id = hash_map_slot(&table->hit_ids, callers_address - address, id);
	if (!*hit_id) {
		struct aliases aliases = aliases_from(table, id - 1);
		uint64_t start = aliases.first->start;
		struct function *function = ARENA_NEW(&table->arena, struct function,
						      .start = callers_address - (address - start),
						      .size = aliases.end - start);
		const struct symbol *best = best_alias(table, &aliases, false);
		name_function(table, best, function);
		function->is_clone |= best->is_variant;
		if (table->may_be_folded && aliases.after - aliases.first > 1)
			list_folded(table, &aliases, function);
		vector_push(&table->hits, function);
		*hit_id = table->hits.count;
	}
	const struct function *function = table->hits.items[*hit_id - 1];
	return *function->name ? function : NULL;
}

const char *symbol_table_selected_name(const struct symbol_table *table, uint64_t address)
{
	uint32_t id = range_map_find(&table->functions, address);
	if (!id)
		return NULL;
	struct aliases aliases = aliases_from(table, id - 1);
	const struct symbol *best = best_alias(table, &aliases, true);
	return aliases.first->start == address && best->is_indirect ? best->name : NULL;
}

void symbol_table_visit(const struct symbol_table *table, symbol_visitor *visit, void *context)
{
	vector_for_each(extent, &table->extents.ranges) {
		const struct symbol *symbol = symbol_of(table, extent);
		visit(context, symbol, extent->start,
		      symbol->is_label ? 0 : extent->end - extent->start);
	}
}

uint64_t symbol_table_address_of(const struct symbol_table *table, const char *name)
{
	vector_for_each(extent, &table->extents.ranges)
		if (!strcmp(symbol_of(table, extent)->name, name))
			return extent->start;
	return 0;
}

void symbol_table_deinit(struct symbol_table *table)
{
	vector_deinit(&table->symbols);
	range_map_deinit(&table->extents);
	range_map_deinit(&table->functions);
	hash_map_deinit(&table->hit_ids);
	vector_deinit(&table->hits);
	arena_deinit(&table->arena);
}
