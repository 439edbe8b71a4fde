/**
 * @file
 * Finds where x86-64 code may enter a function other than at its start, as glibc's mempcpy enters
 * memmove after its first instruction.
 *
 * Nothing is decoded: any bytes that would be such a branch count as one. So it errs only by
 * finding too many.
 */
#pragma once

#include "base/id_set.h"
#include "resolve/binaries/elf_image.h"

/** Adds the file offsets to which a call or branch with a 32-bit displacement may lead. */
void side_entries_find_far(const struct elf_image *image, id_set *file_offsets);

/** Whether a short branch from outside a function, which is part of the image, may lead there. */
bool side_entry_is_near(const struct elf_image *image, struct span function, uint64_t file_offset);
