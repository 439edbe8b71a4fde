/**
 * @file
 * The symbols by which a runtime is recognized, and through which its data is found.
 */
#pragma once

#include "resolve/binaries/elf_image.h"

/**
 * Gives the address of each of the names that the file defines, among its dynamic symbols or, if it
 * is static, its own; and else 0. It is quick to give up on a file that lacks the first name.
 */
void elf_find_exports(const struct elf_image *image, const char *const *names, size_t count,
		      uint64_t *elf_vaddrs);

/** Copies what the file has at an address. Returns false if it has nothing there. */
bool elf_read_data(const struct elf_image *image, uint64_t elf_vaddr, void *bytes, size_t size);

/** Finds what to add to the file's addresses, from a mapping of its code. */
bool elf_load_bias(const struct elf_image *image, uint64_t start, uint64_t file_offset,
		   uint64_t *bias);
