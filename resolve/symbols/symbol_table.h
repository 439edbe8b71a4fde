/**
 * @file
 * Finds the function at an address among a linker's symbols.
 *
 * Add the symbols, finish the table once, then search it. An alias is chosen and demangled only
 * when its function is first hit. A zeroed table is empty. One thread at a time.
 */
#pragma once

#include "format/names.h"
#include "resolve/symbols/range_map.h"

/** Of several names for one address, that with the highest rank is shown. */
enum symbol_rank {
	SYMBOL_LOCAL,
	SYMBOL_OBSOLETE, // exported only for old programs
	SYMBOL_WEAK,
	SYMBOL_GLOBAL,
};

struct symbol {
	// Borrowed for the life of the table. It may end in `@VERSION`.
	const char *name;
	enum symbol_rank rank;
	// It has no size. It ends at the next symbol at the latest, and inside another it is
	// ignored.
	bool is_label;
	bool is_indirect; // the code here only selects the function of this name (an IFUNC)
	bool is_untyped;  // STT_NOTYPE: it is among code, but may name data
	bool is_stub;	  // it only jumps to the function of this name
	bool is_variant;  // one of several implementations of the function of this name
};

struct symbol_table {
	bool verbatim;	    // for a language in which `main.cold` is an ordinary name
	bool may_be_folded; // different functions may share their code, which is then named for all
	VECTOR(struct symbol) symbols;
	struct range_map extents;   // of each symbol
	struct range_map functions; // the id is that of the first alias in `extents`, from 1
	struct hash_map hit_ids;
	VECTOR(struct function *) hits;
	struct arena arena;
};

void symbol_table_add(struct symbol_table *table, uint64_t start, uint64_t end,
		      struct symbol symbol);
void symbol_table_finish(struct symbol_table *table);

/**
 * The function that holds `address`, or NULL. Its `start` is reported in the caller's terms, in
 * which `address` is `callers_address`.
 */
const struct function *symbol_table_find(struct symbol_table *table, uint64_t address,
					 uint64_t callers_address);

/** The name of the indirect function that the code at this address selects, or NULL. */
const char *symbol_table_selected_name(const struct symbol_table *table, uint64_t address);

/** `size` is 0 for a label. */
typedef void symbol_visitor(void *context, const struct symbol *symbol, uint64_t start,
			    uint64_t size);

/** Visits every symbol in order of address, aliases included. */
void symbol_table_visit(const struct symbol_table *table, symbol_visitor *visit, void *context);

/** The start of the symbol with this name, or 0. It searches all of them. */
uint64_t symbol_table_address_of(const struct symbol_table *table, const char *name);

void symbol_table_deinit(struct symbol_table *table);
