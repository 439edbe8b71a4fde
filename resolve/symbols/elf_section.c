#include "resolve/symbols/elf_section.h"

#include "resolve/binaries/elf_image.h"

bool elf_section_next(Elf *elf, struct elf_section *section)
{
	size_t names;
	if (elf_getshdrstrndx(elf, &names))
		return false;
	section->handle = elf_nextscn(elf, section->handle);
	if (!gelf_getshdr(section->handle, &section->header))
		return false;
	section->name = elf_strptr(elf, names, section->header.sh_name) ?: "";
	return true;
}

bool elf_section_find(Elf *elf, const char *name, struct elf_section *section)
{
	*section = (struct elf_section){ elf_section_named(elf, name), .name = name };
	return gelf_getshdr(section->handle, &section->header);
}

struct span elf_section_bytes(const struct elf_section *section)
{
	const Elf_Data *data = elf_rawdata(section->handle, NULL);
	return data && data->d_buf ? (struct span){ data->d_buf, data->d_size }
				   : (struct span){ 0 };
}
