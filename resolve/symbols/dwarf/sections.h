/**
 * @file
 * The DWARF sections that names and lines need, and libdw handles that see only those.
 *
 * Given a whole file, libdw inflates every section with zlib, and opens the files that it refers to
 * by itself: it would wait for ever on a FIFO, and knows nothing of containers or `--symfs`. So it
 * is given an ELF object made in memory, whose sections point at bytes that we chose.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "resolve/binaries/binary_file.h"

enum dwarf_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_ADDR,
	DEBUG_ARANGES,
	DEBUG_LINE,
	DEBUG_LINE_STR,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_CU_INDEX,
	DEBUG_SECTION_COUNT,
};

/** The sections that entries and their attributes are in. */
#define DEBUG_ENTRY_SECTIONS (BIT(DEBUG_SECTION_COUNT) - 1 - BIT(DEBUG_ARANGES) - BIT(DEBUG_LINE))

/** A section as it is in the file. */
struct stored_section {
	struct span bytes;
	uint32_t method; // of compression, or 0
	uint64_t size;	 // of its contents
};

/** A zeroed one is empty. */
struct dwarf_sections {
	Elf *elf;
	bool big_endian;
	struct stored_section stored[DEBUG_SECTION_COUNT];
	uint32_t loaded;			// a bit for each
	struct span bytes[DEBUG_SECTION_COUNT]; // a section of strings is empty or ends in a NUL
	void *inflated[DEBUG_SECTION_COUNT];
};

/**
 * Finds the sections, with or without `.dwo` in their names, and loads those whose bits are in
 * `wanted`. False if there is no DWARF.
 */
bool dwarf_sections_init(struct dwarf_sections *sections, const struct elf_image *image_or_null,
			 uint32_t wanted);

/** Fills in the `bytes` of more sections. Inflating them can take longer than all else. */
void dwarf_sections_load(struct dwarf_sections *sections, uint32_t wanted);

void dwarf_sections_deinit(struct dwarf_sections *sections);

/** Takes the length that a unit of any section starts with, and gives the rest of the unit. */
static inline struct cursor dwarf_take_unit(struct cursor *section, bool *is_dwarf64)
{
	uint32_t size = cursor_u32(section);
	*is_dwarf64 = size == UINT32_MAX;
	return cursor_slice(section, *is_dwarf64 ? cursor_u64(section) : size);
}

/** Of the sections that are loaded. A zeroed one is closed. */
struct dwarf_view {
	Elf *elf;
	Dwarf *dwarf;
};

/** The bytes must outlive the view, but `sections` itself may be an altered copy that does not. */
bool dwarf_view_init(struct dwarf_view *view, const struct dwarf_sections *sections);
void dwarf_view_deinit(struct dwarf_view *view);
