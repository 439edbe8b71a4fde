/**
 * @file
 * The symbols of a kernel and its modules, from the text of /proc/kallsyms. One thread at a time.
 */
#pragma once

#include "base/buffer.h"
#include "resolve/symbols/symbol_table.h"

struct kallsyms {
	struct buffer text; // the caller fills it, and the symbols' names then live in it
	struct symbol_table core;
	struct symbol_table generated; // BPF programs and trampolines
	struct string_pool module_names;
	VECTOR(struct symbol_table) modules; // by the id of the name
};

/** Hidden addresses, which read as zero, give no symbols. */
void kallsyms_parse(struct kallsyms *kallsyms);

/** Or NULL. */
struct symbol_table *kallsyms_module(struct kallsyms *kallsyms, const char *name);

void kallsyms_deinit(struct kallsyms *kallsyms);
