#include "resolve/symbols/dwarf/sections.h"

#include <libdeflate.h>
#include <zstd.h>

#include "base/text.h"
#include "resolve/symbols/elf_section.h"

enum {
	COMPRESSED_BY_ZSTD = 2, // ELFCOMPRESS_ZSTD, which older headers lack
	// Debug information shrinks some five times. Far beyond that, a small file is a trap.
	MAX_RATIO = 100,
	MAX_SIZE_AT_ANY_RATIO = 16 << 20,
	NAME_SIZE = 24,
};

/* Doubles as the table of section names in a view, whose own name is the last. */
static const char names[DEBUG_SECTION_COUNT + 1][NAME_SIZE] = {
	[DEBUG_INFO] = ".debug_info",	      [DEBUG_ABBREV] = ".debug_abbrev",
	[DEBUG_ADDR] = ".debug_addr",	      [DEBUG_ARANGES] = ".debug_aranges",
	[DEBUG_LINE] = ".debug_line",	      [DEBUG_LINE_STR] = ".debug_line_str",
	[DEBUG_RANGES] = ".debug_ranges",     [DEBUG_RNGLISTS] = ".debug_rnglists",
	[DEBUG_STR] = ".debug_str",	      [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
	[DEBUG_CU_INDEX] = ".debug_cu_index", [DEBUG_SECTION_COUNT] = ".shstrtab",
};

static enum dwarf_section kind_of(const char *name)
{
	name += text_starts_with(name, ".zdebug") ? 2 : *name == '.';
	enum dwarf_section kind = 0;
	for (; kind < DEBUG_SECTION_COUNT; kind++) {
		const char *wanted = names[kind] + 1;
		const char *rest = text_starts_with(name, wanted) ? name + strlen(wanted) : NULL;
		if (rest && (!*rest || !strcmp(rest, ".dwo")))
			break;
	}
	return kind;
}

static bool decompress(uint32_t method, struct span packed, void *out, size_t size)
{
	if (method == COMPRESSED_BY_ZSTD)
		return ZSTD_decompress(out, size, packed.data, packed.size) == size;
	struct libdeflate_decompressor *inflater = mem_check(libdeflate_alloc_decompressor());
	bool done =
		method == ELFCOMPRESS_ZLIB &&
		!libdeflate_zlib_decompress(inflater, packed.data, packed.size, out, size, NULL);
	libdeflate_free_decompressor(inflater);
	return done;
}

static struct stored_section stored_of(const struct dwarf_sections *sections,
				       const struct elf_section *section)
{
	struct span raw = elf_section_bytes(section);
	struct cursor packed = cursor_of(raw.data, raw.size, sections->big_endian);
	uint32_t method = ELFCOMPRESS_ZLIB;
	uint64_t size;
	if (text_starts_with(section->name, ".zdebug")) {
		packed.big_endian = true;
		cursor_bytes(&packed, strlen("ZLIB"));
		size = cursor_u64(&packed);
	} else if (section->header.sh_flags & SHF_COMPRESSED) {
		bool is_wide = gelf_getclass(sections->elf) == ELFCLASS64;
		method = cursor_u32(&packed);
		cursor_bytes(&packed, is_wide ? 4 : 0);
		size = cursor_word(&packed, is_wide);
		cursor_bytes(&packed, is_wide ? 8 : 4); // alignment
	} else {
		return (struct stored_section){ raw, .size = raw.size };
	}
	if (packed.overrun || !method ||
	    (size > MAX_SIZE_AT_ANY_RATIO && size / MAX_RATIO > packed.left))
		return (struct stored_section){ 0 };
	return (struct stored_section){ { packed.at, packed.left }, method, size };
}

static struct span contents_of(const struct stored_section *stored, void **inflated)
{
	if (!stored->method)
		return stored->bytes;
	// Lines are not worth the recording, so this allocation may fail. The NUL stops libdw.
	uint8_t *bytes = *inflated = mem_try_alloc_large(stored->size + 1);
	if (!bytes || !decompress(stored->method, stored->bytes, bytes, stored->size))
		return (struct span){ 0 };
	bytes[stored->size] = 0;
	return (struct span){ bytes, stored->size };
}

static void drop_unended_string(struct span *strings)
{
	while (strings->size && strings->data[strings->size - 1])
		strings->size--;
}

void dwarf_sections_load(struct dwarf_sections *sections, uint32_t wanted)
{
	for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++) {
		if (!(wanted & ~sections->loaded & BIT(kind)))
			continue;
		sections->bytes[kind] =
			contents_of(&sections->stored[kind], &sections->inflated[kind]);
		if (kind == DEBUG_STR || kind == DEBUG_LINE_STR)
			drop_unended_string(&sections->bytes[kind]);
	}
	sections->loaded |= wanted;
}

bool dwarf_sections_init(struct dwarf_sections *sections, const struct elf_image *image_or_null,
			 uint32_t wanted)
{
	*sections = (struct dwarf_sections){ image_or_null ? elf_image_open(image_or_null) : NULL };
	const char *identity = elf_getident(sections->elf, NULL);
	sections->big_endian = identity && identity[EI_DATA] == ELFDATA2MSB;
	struct elf_section found[DEBUG_SECTION_COUNT + 1] = { 0 };
	for (struct elf_section section = { 0 }; elf_section_next(sections->elf, &section);)
		if (section.header.sh_type != SHT_NOBITS)
			found[kind_of(section.name)] = section;

	for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++)
		if (found[kind].handle)
			sections->stored[kind] = stored_of(sections, &found[kind]);
	// The shared file of dwz may hold nothing but strings.
	if (!sections->stored[DEBUG_INFO].size && !sections->stored[DEBUG_STR].size) {
		dwarf_sections_deinit(sections);
		return false;
	}
	dwarf_sections_load(sections, wanted);
	return true;
}

void dwarf_sections_deinit(struct dwarf_sections *sections)
{
	for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++)
		free(sections->inflated[kind]);
	elf_end(sections->elf);
	*sections = (struct dwarf_sections){ 0 };
}

static size_t add_section(Elf *elf, size_t kind, uint32_t type, struct span bytes)
{
	Elf_Scn *section = mem_check(elf_newscn(elf));
	Elf_Data *data = mem_check(elf_newdata(section));
	data->d_buf = (void *)bytes.data;
	data->d_size = bytes.size;
	gelf_update_shdr(section, &(GElf_Shdr){ .sh_name = kind * NAME_SIZE,
						.sh_type = type,
						.sh_size = bytes.size });
	return elf_ndxscn(section);
}

bool dwarf_view_init(struct dwarf_view *view, const struct dwarf_sections *sections)
{
	GElf_Ehdr header;
	*view = (struct dwarf_view){ elf_clone(sections->elf, ELF_C_EMPTY) };
	if (!gelf_getehdr(sections->elf, &header) ||
	    !gelf_newehdr(view->elf, gelf_getclass(sections->elf)))
		return false;
	header.e_shstrndx = add_section(view->elf, DEBUG_SECTION_COUNT, SHT_STRTAB,
					(struct span){ (const uint8_t *)names, sizeof(names) });
	gelf_update_ehdr(view->elf, &header);
	// A package's index is left out, since its units are shown one at a time.
	for (size_t kind = 0; kind < DEBUG_CU_INDEX; kind++)
		if (sections->bytes[kind].size)
			add_section(view->elf, kind, SHT_PROGBITS, sections->bytes[kind]);
	view->dwarf = dwarf_begin_elf(view->elf, DWARF_C_READ, NULL);
	return view->dwarf;
}

void dwarf_view_deinit(struct dwarf_view *view)
{
	dwarf_end(view->dwarf);
	elf_end(view->elf);
	*view = (struct dwarf_view){ 0 };
}
