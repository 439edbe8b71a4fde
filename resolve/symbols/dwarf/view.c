#include "resolve/symbols/dwarf/view.h"

#include <inttypes.h>

#include "base/memory.h"

enum {
	NAME_SIZE = 24,
	NAMES_INDEX = 1 + DEBUG_IMAGE_SECTION_COUNT, // of an image's table of section names
};

/* Doubles as that table. */
static const struct section_names {
	char none[1], own[NAME_SIZE], debug[DEBUG_SECTION_COUNT][NAME_SIZE];
} names = {
	.own = ".shstrtab",
	.debug = {
		[DEBUG_INFO] = ".debug_info",
		[DEBUG_TYPES] = ".debug_types",
		[DEBUG_ABBREV] = ".debug_abbrev",
		[DEBUG_ADDR] = ".debug_addr",
		[DEBUG_LINE_STR] = ".debug_line_str",
		[DEBUG_RANGES] = ".debug_ranges",
		[DEBUG_RNGLISTS] = ".debug_rnglists",
		[DEBUG_STR] = ".debug_str",
		[DEBUG_STR_OFFSETS] = ".debug_str_offsets",
		[DEBUG_ARANGES] = ".debug_aranges",
		[DEBUG_LINE] = ".debug_line",
		[DEBUG_CU_INDEX] = ".debug_cu_index",
	},
};

const char *dwarf_section_name(enum dwarf_section kind)
{
	return names.debug[kind];
}

/* How an image starts. Each unit gives its own address size, so 64-bit ELF serves all. */
struct image_head {
	Elf64_Ehdr header;
	Elf64_Shdr sections[NAMES_INDEX + 1];
	struct section_names names;
};

static void to_file_order(void *items, size_t size, Elf_Type type, unsigned encoding)
{
	Elf_Data data = { items, type, EV_CURRENT, size };
	elf64_xlatetof(&data, &data, encoding);
}

struct error *dwarf_image_init(struct dwarf_image *image, bool big_endian,
			       const uint64_t sizes[DEBUG_IMAGE_SECTION_COUNT])
{
	unsigned encoding = big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	struct image_head head = {
		.header = { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, encoding,
			      EV_CURRENT },
			    .e_version = EV_CURRENT,
			    .e_shoff = offsetof(struct image_head, sections),
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = ARRAY_SIZE(head.sections),
			    .e_shstrndx = NAMES_INDEX },
		.sections[NAMES_INDEX] = { offsetof(struct section_names, own), SHT_STRTAB,
					   .sh_offset = offsetof(struct image_head, names),
					   .sh_size = sizeof(names) },
		.names = names,
	};
	uint64_t size = sizeof(head);
	for (size_t kind = 0; kind < DEBUG_IMAGE_SECTION_COUNT; kind++) {
		head.sections[1 + kind] =
			(Elf64_Shdr){ offsetof(struct section_names, debug) + kind * NAME_SIZE,
				      SHT_PROGBITS, .sh_offset = size, .sh_size = sizes[kind] };
		size += sizes[kind] + 1;
	}
	// Lines are not worth the recording, so this allocation may fail.
	*image = (struct dwarf_image){ mem_try_alloc_large(size), size };
	if (!image->bytes)
		return error_new(ERR_SYSTEM, "no memory for %" PRIu64 " bytes of sections", size);
	for (size_t kind = 0; kind < DEBUG_IMAGE_SECTION_COUNT; kind++) {
		image->sections[kind] = image->bytes + head.sections[1 + kind].sh_offset;
		image->sections[kind][sizes[kind]] = 0;
	}
	to_file_order(&head.header, sizeof(head.header), ELF_T_EHDR, encoding);
	to_file_order(head.sections, sizeof(head.sections), ELF_T_SHDR, encoding);
	memcpy(image->bytes, &head, sizeof(head));
	return NULL;
}

void dwarf_image_deinit(struct dwarf_image *image)
{
	free(image->bytes);
	*image = (struct dwarf_image){ 0 };
}

struct error *dwarf_view_init(struct dwarf_view *view, Elf *elf)
{
	*view = (struct dwarf_view){ elf, dwarf_begin_elf(elf, DWARF_C_READ, NULL) };
	return view->dwarf ? NULL : error_new(ERR_CORRUPT, "libdw: %s", dwarf_errmsg(-1));
}

struct error *dwarf_view_init_copy(struct dwarf_view *view, bool big_endian,
				   const struct span bytes[DEBUG_IMAGE_SECTION_COUNT])
{
	*view = (struct dwarf_view){ 0 };
	uint64_t sizes[DEBUG_IMAGE_SECTION_COUNT];
	for (size_t kind = 0; kind < DEBUG_IMAGE_SECTION_COUNT; kind++)
		sizes[kind] = bytes[kind].size;
	struct dwarf_image copy;
	TRY(dwarf_image_init(&copy, big_endian, sizes));
	for (size_t kind = 0; kind < DEBUG_IMAGE_SECTION_COUNT; kind++)
		if (sizes[kind])
			memcpy(copy.sections[kind], bytes[kind].data, sizes[kind]);
	struct error *err = dwarf_view_init(view, elf_memory((char *)copy.bytes, copy.size));
	view->copy = copy;
	return err;
}

void dwarf_view_deinit(struct dwarf_view *view)
{
	dwarf_end(view->dwarf);
	elf_end(view->elf);
	dwarf_image_deinit(&view->copy);
	*view = (struct dwarf_view){ 0 };
}

struct error *dwarf_unit_error(Dwarf_Off offset)
{
	return error_new(ERR_CORRUPT, "the unit at %#" PRIx64 " of .debug_info: %s", offset,
			 dwarf_errmsg(0) ?: "it is past the end");
}
