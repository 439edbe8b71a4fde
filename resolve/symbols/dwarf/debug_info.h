/**
 * @file
 * The inlined functions and lines at a binary's addresses, from its DWARF.
 *
 * The compilation units of a large file are divided among shards. All functions are thread-safe,
 * and searches in different shards run in parallel. Results are borrowed until it is destroyed.
 */
#pragma once

#include "resolve/binaries/binary_file.h"
#include "resolve/symbols/source_detail.h"

/** `file` is the binary's own, or its debug file. NULL if that is NULL or has no DWARF. */
struct debug_info *debug_info_create(struct binary *binary, const struct elf_image *file,
				     bool with_lines);
void debug_info_destroy(struct debug_info *info);

/** The compilation unit that covers an address. */
struct unit_place {
	bool exists;
	bool may_have_lines; // the file has line programs
	unsigned shard;
	uint64_t offset;
};

/**
 * This needs only .debug_aranges, until an address is not in that. Then it reads every root DIE.
 */
struct unit_place debug_info_place(struct debug_info *info, uint64_t elf_vaddr);

/**
 * The inline stack at an address, or NULL. Its outermost function has a name only on request, since
 * a symbol usually gives that.
 * `*is_whole` is false if something that the answer needed could not be read.
 */
const struct source *debug_info_find(struct debug_info *info, struct unit_place place,
				     uint64_t elf_vaddr, bool name_real_function, bool *is_whole);

/** What the calls so far could not read, and why; or NULL. It never waits for them. */
const char *debug_info_error(struct debug_info *info);
