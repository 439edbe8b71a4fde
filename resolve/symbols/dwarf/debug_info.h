/**
 * @file
 * The inlined functions and lines at a binary's addresses, from its DWARF.
 *
 * Only the units and functions that are hit are read, each once. Results are borrowed until it is
 * destroyed. One thread at a time.
 */
#pragma once

#include "resolve/binaries/binary.h"

/** NULL if neither the binary nor a separate file has debug information. */
struct debug_info *debug_info_create(struct binary *binary);
void debug_info_destroy(struct debug_info *info);

/** Or NULL. The last entry has a name only on request, since a symbol usually gives it. */
const struct source *debug_info_find(struct debug_info *info, uint64_t elf_vaddr,
				     bool name_real_function);
