/**
 * @file
 * The symbols of a kernel and its modules, from the text of /proc/kallsyms. It gives the answers
 * that a symbol_query would. One thread at a time.
 */
#pragma once

#include "base/string_pool.h"
#include "kernel/live/symbol_query.h"
#include "resolve/symbols/range_map.h"

/** Whether the "module" is that of code made at run time, such as BPF programs and trampolines. */
bool kernel_module_is_generated(const char *module);

struct listed_symbol {
	const char *name;
	uint32_t module; // an id in `modules`, or 0
	bool is_code;
};

/** A zeroed one is empty. Add its text in one of two ways, finish it, and then search it. */
struct kallsyms {
	struct arena names;
	struct string_pool modules;
	VECTOR(struct listed_symbol) symbols; // by id - 1
	struct range_map starts;	      // sorted, but not disjoint
};

/* Hidden addresses, which read as zero, give no symbols, and neither does a missing file. */
void kallsyms_add_text(struct kallsyms *kallsyms, struct span text);
void kallsyms_add_file(struct kallsyms *kallsyms, const char *path);

void kallsyms_finish(struct kallsyms *kallsyms);

bool kallsyms_find(const struct kallsyms *kallsyms, uint64_t address, struct kernel_symbol *symbol);

/** Or 0. It searches all symbols. */
uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *name);

void kallsyms_deinit(struct kallsyms *kallsyms);
