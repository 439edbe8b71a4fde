/**
 * @file
 * The sections of an ELF file with their headers and names, for walking and finding.
 */
#pragma once

#include <gelf.h>

#include "base/compiler.h"

struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

/** Steps to the next section. A zeroed one is before the first, and a NULL file has none. */
bool elf_section_next(Elf *elf, struct elf_section *section);

bool elf_section_find(Elf *elf, const char *name, struct elf_section *section);

/** The bytes as they are in the file, or none. */
struct span elf_section_bytes(const struct elf_section *section);

static inline bool elf_section_is_code(const GElf_Shdr *header)
{
	return header->sh_flags & SHF_EXECINSTR && header->sh_flags & SHF_ALLOC;
}

/** The low bit of an ARM function's address only says that it is Thumb code. */
static inline uint64_t elf_code_address(unsigned machine, uint64_t value)
{
	return machine == EM_ARM ? value & ~BIT(0) : value;
}
