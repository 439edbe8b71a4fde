/**
 * @file
 * Names a binary other than JIT code from what this machine has: its files, or kallsyms.
 *
 * Nothing is read until it is asked for. Functions and sources have a lock each, so all calls are
 * thread-safe, and reading debug information holds up no search for a function.
 */
#pragma once

#include "resolve/symbols/kernel_symbols.h"
#include "resolve/symbols/source_detail.h"

/** Both must outlive the result. */
struct local_symbols *local_symbols_create(struct binary *binary, struct kernel_symbols *kernel,
					   enum source_detail detail);
void local_symbols_destroy(struct local_symbols *local);

/* As those of the symbolizer. */
const struct function *local_symbols_function(struct local_symbols *local, uint64_t address);
const struct source *local_symbols_source(struct local_symbols *local, uint64_t address);
unsigned local_symbols_source_shard(struct local_symbols *local, uint64_t address);

/** What the calls so far have found, and the build id of the file that they read, if any. */
enum name_quality local_symbols_quality(struct local_symbols *local, struct build_id *build_id);

/** What debug information the calls so far could not read, and why; or NULL. */
const char *local_symbols_debug_error(struct local_symbols *local);
