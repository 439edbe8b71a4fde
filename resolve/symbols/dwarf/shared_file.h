/**
 * @file
 * Finds the file into which dwz moved what the debug information of several binaries has in common.
 */
#pragma once

#include "resolve/binaries/binary_file.h"

/** `elf` is a handle on `image`, which holds the binary's DWARF. NULL if there is no such file. */
const struct elf_image *shared_file_find(struct binary *binary, const struct elf_image *image,
					 Elf *elf);
