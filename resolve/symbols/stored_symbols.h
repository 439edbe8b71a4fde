/**
 * @file
 * Searches the functions that a trace stores for one binary. One thread at a time.
 */
#pragma once

#include "resolve/symbols/jit_table.h"
#include "resolve/symbols/range_map.h"

/** Set `names`, which may be NULL, and zero the rest. The index is made at the first search. */
struct stored_symbols {
	const struct stored_names *names;
	bool is_indexed;
	struct range_map extents;
	struct jit_table jit;
	VECTOR(const struct function *) demangled; // of those stored without a name, by index
	struct arena arena;
};

/** The innermost function that holds the address, or NULL. */
const struct function *stored_symbols_find(struct stored_symbols *stored, uint64_t address);

/** The functions of a BINARY_JIT. */
struct jit_table *stored_symbols_jit(struct stored_symbols *stored);

void stored_symbols_deinit(struct stored_symbols *stored);
