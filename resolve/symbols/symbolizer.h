/**
 * @file
 * Names the addresses of a trace's binaries: from the names that the trace stores, or else from
 * symbol tables, debug information, kallsyms and JIT files.
 *
 * Results are borrowed until their binary is forgotten, and equal functions are the same
 * pointer. All functions are thread-safe. Calls for different binaries run in parallel, and a slow
 * symbolizer_source() never holds up symbolizer_function().
 */
#pragma once

#include "resolve/binaries/binary.h"
#include "resolve/symbols/perf_map.h"
#include "resolve/symbols/source_detail.h"

/** Tells the user a line. */
typedef void note_fn(const char *format, ...) PRINTF(1);

/** `stored` may be NULL. All must outlive the symbolizer, and so must the binaries. */
struct symbolizer *symbolizer_create(const struct trace_info *info, const struct name_store *stored,
				     const struct binary_search *search, enum source_detail detail);
void symbolizer_destroy(struct symbolizer *symbolizer);

/** Frees all that it has of a binary, about which nobody may be asking. */
void symbolizer_forget(struct symbolizer *symbolizer, const struct binary *binary);

/** Where a recorder enters the names of BINARY_RUNTIME addresses. It is the symbolizer's own. */
struct runtime_names *symbolizer_runtime_names(struct symbolizer *symbolizer);

/** The function that holds the address, or NULL. Not for a BINARY_JIT. */
const struct function *symbolizer_function(struct symbolizer *symbolizer, struct binary *binary,
					   uint64_t address);

/** The inlined functions and lines at the address, or NULL. `jit_time` is a JIT function's. */
const struct source *symbolizer_source(struct symbolizer *symbolizer, struct binary *binary,
				       uint64_t address, uint64_t jit_time);

/** Calls of symbolizer_source() for one binary run in parallel too, where this differs. */
unsigned symbolizer_source_shard(struct symbolizer *symbolizer, struct binary *binary,
				 uint64_t address);

/**
 * The JIT code at the address at a time, or NULL if there was none or it is ambiguous. The answer
 * holds for times before `*until`, which is UINT64_MAX if nothing replaces the code.
 */
const struct function *symbolizer_jit_function(struct symbolizer *symbolizer, struct binary *binary,
					       uint64_t address, uint64_t time, uint64_t *until);

/**
 * For an address in inherited memory, where that gave NULL: the code that an ancestor had there at
 * the fork, unless the heir's own is ambiguous. `*binary` then becomes the ancestor's.
 */
const struct function *symbolizer_inherited_function(struct symbolizer *symbolizer,
						     struct binary **binary, uint64_t address);

/**
 * For storing JIT names: reads what the process has added to its files, then visits every function
 * that is known to have held the address at any time. Of a large perf map, only what is
 * new about the wanted addresses is known, and only until the next refresh.
 */
void symbolizer_jit_refresh(struct symbolizer *symbolizer, struct binary *binary,
			    const struct wanted_code *wanted);
void symbolizer_jit_history(struct symbolizer *symbolizer, struct binary *binary, uint64_t address,
			    void (*visit)(void *context, const struct function *function),
			    void *context);

/** What the lookups so far have learnt about a binary. It opens nothing. */
struct binary_report {
	enum name_quality quality;
	struct build_id build_id; // as recorded, or else that of the file that was read
	const char *debug_error;  // as in struct stored_names
};

struct binary_report symbolizer_report(struct symbolizer *symbolizer, struct binary *binary);
