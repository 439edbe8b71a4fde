#include "resolve/runtimes/elf_exports.h"

#include <unistd.h>

#include "resolve/symbols/elf_section.h"

static Elf_Data *find_symbols(Elf *elf, uint32_t type, Elf_Data **strings)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == type &&
		    (*strings = elf_getdata(elf_getscn(elf, header.sh_link), NULL)))
			return elf_getdata(section, NULL);
	return NULL;
}

/** Returns whether the table defines the first name. */
static bool search_table(Elf *elf, uint32_t type, const char *const *names, size_t count,
			 uint64_t *elf_vaddrs)
{
	Elf_Data *strings, *symbols = find_symbols(elf, type, &strings);
	if (!symbols || !strings->d_buf ||
	    !memmem(strings->d_buf, strings->d_size, names[0], strlen(names[0]) + 1))
		return false;
	GElf_Sym symbol;
	for (int at = 0; gelf_getsym(symbols, at, &symbol); at++) {
		if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= strings->d_size)
			continue;
		const char *name = (const char *)strings->d_buf + symbol.st_name;
		size_t room = strings->d_size - symbol.st_name;
		for (size_t i = 0; i < count; i++)
			if (strlen(names[i]) < room && !strncmp(name, names[i], room))
				elf_vaddrs[i] = symbol.st_value;
	}
	return elf_vaddrs[0];
}

void elf_find_exports(const struct elf_image *image, const char *const *names, size_t count,
		      uint64_t *elf_vaddrs)
{
	memset(elf_vaddrs, 0, count * sizeof(*elf_vaddrs));
	CLEANUP(elf_end_at) Elf *elf = elf_image_open(image);
	if (elf && !search_table(elf, SHT_DYNSYM, names, count, elf_vaddrs))
		search_table(elf, SHT_SYMTAB, names, count, elf_vaddrs);
}

bool elf_read_data(const struct elf_image *image, uint64_t elf_vaddr, void *bytes, size_t size)
{
	vector_for_each(segment, &image->segments) {
		uint64_t within = elf_vaddr - segment->elf_vaddr,
			 at = segment->file_offset + within;
		if (within < segment->size && size <= segment->size - within &&
		    at < image->bytes.size && size <= image->bytes.size - at) {
			memcpy(bytes, image->bytes.data + at, size);
			return true;
		}
	}
	return false;
}

bool elf_load_bias(const struct elf_image *image, uint64_t start, uint64_t file_offset,
		   uint64_t *bias)
{
	vector_for_each(segment, &image->segments) {
		uint64_t first_page = segment->file_offset & -(uint64_t)getpagesize();
		if (segment->executable && file_offset >= first_page &&
		    file_offset < segment->file_offset + segment->size) {
			*bias = start - file_offset + segment->file_offset - segment->elf_vaddr;
			return true;
		}
	}
	return false;
}
