#include "resolve/symbols/stored_symbols.h"

#include "resolve/symbols/demangle.h"

static const struct function *named_function(struct stored_symbols *stored, size_t index)
{
	const struct function *function = &stored->names->functions.items[index];
	if (function->name)
		return function;
	const struct function **demangled = vector_at(&stored->demangled, index);
	if (!*demangled && function->linkage_name) {
		struct function *copy = arena_copy(&stored->arena, function, sizeof(*function));
		demangle_function(&stored->arena, function->linkage_name, copy);
		*demangled = copy;
	}
	return *demangled;
}

/* True once, when there is something to index. */
static bool start_indexing(struct stored_symbols *stored)
{
	bool is_due = stored->names && !stored->is_indexed;
	stored->is_indexed = true;
	return is_due;
}

const struct function *stored_symbols_find(struct stored_symbols *stored, uint64_t address)
{
	if (start_indexing(stored)) {
		uint32_t id = 0;
		vector_for_each(function, &stored->names->functions)
			range_map_add(&stored->extents, function->start,
				      range_end(function->start, function->size), ++id);
		range_map_finish(&stored->extents);
	}
	uint32_t id = range_map_find(&stored->extents, address);
	return id ? named_function(stored, id - 1) : NULL;
}

struct jit_table *stored_symbols_jit(struct stored_symbols *stored)
{
	if (!start_indexing(stored))
		return &stored->jit;
	for (size_t i = 0; i < stored->names->functions.count; i++) {
		const struct function *function = named_function(stored, i);
		if (function)
			jit_table_add(&stored->jit, (struct jit_code){ *function });
	}
	return &stored->jit;
}

void stored_symbols_deinit(struct stored_symbols *stored)
{
	range_map_deinit(&stored->extents);
	jit_table_deinit(&stored->jit);
	vector_deinit(&stored->demangled);
	arena_deinit(&stored->arena);
}
