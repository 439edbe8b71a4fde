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

/** Its functions are pointers, so that only a program that makes one holds the code for BPF. */
struct symbol_query {
	/** The symbol's text is borrowed until the next call. */
	bool (*find)(struct symbol_query *query, uint64_t address, struct kernel_symbol *symbol);
	/** Or 0. */
	uint64_t (*address_of)(struct symbol_query *query, const char *name);
	void (*destroy)(struct symbol_query *query);
};

/** NULL without CAP_BPF and CAP_PERFMON, before Linux 5.16, and where addresses are hidden. */
struct symbol_query *symbol_query_create(void);
