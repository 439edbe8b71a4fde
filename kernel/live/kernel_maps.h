/**
 * @file
 * The address ranges of the running kernel and its modules, for which the kernel writes no MMAP
 * records.
 */
#pragma once

#include "kernel/record_builder.h"

/** Appends an MMAP2 for the kernel and one for each module, named as perf names them. */
void kernel_maps_build(const struct record_builder *b);

/** The GNU build id in a file of bare ELF notes, as sysfs has them. Its size is 0 without one. */
struct build_id kernel_read_build_id(const char *path);
