/**
 * @file
 * What is mapped in the host's kernel: itself, its modules, and the code of KSYMBOL records.
 *
 * A zeroed one is empty.
 */
#pragma once

#include "resolve/binaries/binary.h"
#include "resolve/tasks/address_space.h"

struct kernel_space {
	struct address_space all;
	struct address_space files; // the same without the code of KSYMBOL records
	struct binary *core;
};

void kernel_space_deinit(struct kernel_space *kernel);

/** As address_space_map(). Versions are taken from the counter. */
void kernel_space_map(struct kernel_space *kernel, const struct mapping *mapping,
		      uint64_t *last_version);

/** For a gap in the records, during which any of that code may have been unloaded. */
void kernel_space_forget_ksymbols(struct kernel_space *kernel);

/** The binary at an address that a sample gave in kernel mode, or NULL. */
struct binary *kernel_space_binary(struct kernel_space *kernel, struct binary_set *binaries,
				   uint64_t address);
