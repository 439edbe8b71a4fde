/**
 * @file
 * The instructions of a recorded binary, if that very build is at hand.
 */
#pragma once

#include "resolve/binaries/binary.h"

struct disassembly;

struct instruction {
	uint64_t file_offset, elf_vaddr;
	size_t size;
	char text[200];
};

/** `build_id` is in hex, or NULL. Fails, with the cause, if the file is not found or not known. */
MUST_CHECK struct error *disassembly_create(const char *path, const char *build_id,
					    const struct binary_search *search,
					    struct disassembly **disassembly);
void disassembly_destroy(struct disassembly *disassembly);
DEFINE_CLEANUP(struct disassembly, disassembly_destroy)

/** Returns false if there is no instruction that it knows at the offset. */
bool disassembly_decode(struct disassembly *disassembly, uint64_t file_offset,
			struct instruction *instruction);
