/**
 * @file
 * Asks the running kernel about single symbols.
 *
 * The kernel takes 40 ms or more to print /proc/kallsyms, and cannot start in the middle. A profile
 * needs some hundreds of those symbols, and a BPF program gets each from the same tables in
 * microseconds. The program is attached to nothing, and runs only when asked. One thread at a time.
 */
#pragma once

#include "base/compiler.h"

/** Code in a kernel, under the first of its names. */
struct kernel_symbol {
	uint64_t start, size;
	const char *name;
	const char *module; // NULL in the core kernel
};

/** Whether the "module" is that of code made at run time, such as BPF programs and trampolines. */
bool kernel_module_is_generated(const char *module);

/** NULL without CAP_BPF and CAP_PERFMON, before Linux 5.16, and where addresses are hidden. */
struct symbol_query *symbol_query_create(void);
void symbol_query_destroy(struct symbol_query *query);

/** The symbol's text is borrowed until the next call. */
bool symbol_query_find(struct symbol_query *query, uint64_t address, struct kernel_symbol *symbol);

/** Or 0. */
uint64_t symbol_query_address_of(struct symbol_query *query, const char *name);
