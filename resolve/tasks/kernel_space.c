#include "resolve/tasks/kernel_space.h"

void kernel_space_deinit(struct kernel_space *kernel)
{
	address_space_deinit(&kernel->all);
	address_space_deinit(&kernel->files);
}

void kernel_space_map(struct kernel_space *kernel, const struct mapping *mapping,
		      uint64_t *last_version)
{
	address_space_map(&kernel->all, mapping, ++*last_version);
	if (!mapping->binary || mapping->binary->kind == BINARY_KSYMBOL)
		return;
	address_space_map(&kernel->files, mapping, ++*last_version);
	if (mapping->binary->kind == BINARY_KERNEL)
		kernel->core = mapping->binary;
}

void kernel_space_forget_ksymbols(struct kernel_space *kernel)
{
	address_space_deinit(&kernel->all);
	kernel->all = address_space_copy(&kernel->files);
}

struct binary *kernel_space_binary(struct kernel_space *kernel, struct binary_set *binaries,
				   uint64_t address)
{
	const struct mapping *mapping = address_space_find(&kernel->all, address);
	if (mapping)
		return mapping->binary;
	// Recorders leave out the kernel's map when they may not see it, and its init text always.
	if ((int64_t)address >= 0)
		return NULL;
	if (!kernel->core)
		kernel->core = binary_set_add(binaries,
					      &(struct binary){ .kind = BINARY_KERNEL,
								.file.path = "[kernel.kallsyms]" });
	return kernel->core;
}
