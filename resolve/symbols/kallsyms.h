/**
 * @file
 * The symbols of a kernel and its modules, from the text of /proc/kallsyms. One thread at a time.
 */
#pragma once

#include "resolve/symbols/symbol_table.h"

/** A zeroed one is empty. Add its text in one of two ways, finish it, and then search it. */
struct kallsyms {
	struct arena names;
	struct symbol_table core;
	struct symbol_table generated; // BPF programs and trampolines
	struct string_pool module_names;
	VECTOR(struct symbol_table) modules; // by the id of the name
};

/* Hidden addresses, which read as zero, give no symbols, and neither does a missing file. */
void kallsyms_add_text(struct kallsyms *kallsyms, struct span text);
void kallsyms_add_file(struct kallsyms *kallsyms, const char *path);

void kallsyms_finish(struct kallsyms *kallsyms);

/** Or NULL. */
struct symbol_table *kallsyms_module(struct kallsyms *kallsyms, const char *name);

void kallsyms_deinit(struct kallsyms *kallsyms);
