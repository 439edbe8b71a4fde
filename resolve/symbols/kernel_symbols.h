/**
 * @file
 * Decides whether a list of kernel symbols describes the recorded kernel or module, and searches
 * it.
 *
 * The list is the trace's own if it has one, else the running kernel's, which a recorder asks
 * for single symbols where it may, and which is else read whole. That serves for this very
 * boot, and for the core kernel of another boot of the same build. All functions are thread-safe.
 */
#pragma once

#include "resolve/binaries/binary.h"

/**
 * `root` is where /proc and /sys are: "" but in tests, which read lists only. Both must outlive the
 * result.
 */
struct kernel_symbols *kernel_symbols_create(const struct trace_info *info, const char *root);
void kernel_symbols_destroy(struct kernel_symbols *kernel);

struct kernel_match {
	enum name_quality quality; // it has names only if this is NAMES_FUNCTIONS
	const char *module;	   // or NULL for the core kernel
	bool has_generated_code;   // the BPF programs that no record announced are in the list too
	uint64_t shift;		   // from the list's addresses to the recorded ones
};

/** For a BINARY_KERNEL or a BINARY_MODULE. */
struct kernel_match kernel_symbols_match(struct kernel_symbols *kernel,
					 const struct binary *binary);

/** Or NULL. */
const struct function *kernel_symbols_find(struct kernel_symbols *kernel,
					   const struct kernel_match *match, uint64_t address);
