/**
 * @file
 * libdw handles, and the ELF files that we write in memory for them to read.
 *
 * libdw inflates every compressed section of a file, slowly and once for each handle, and can join
 * a split unit to its skeleton only if it opens the .dwo file itself. So in those cases it gets a
 * small, well-formed ELF file that holds just the sections we chose, inflated.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "base/error.h"

enum dwarf_section {
	// Those that DIEs and their attributes are in, which libdw reads.
	DEBUG_INFO,
	DEBUG_TYPES,
	DEBUG_ABBREV,
	DEBUG_ADDR,
	DEBUG_LINE_STR,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_LINE, // libdw only checks offsets against its size
	DEBUG_IMAGE_SECTION_COUNT,
	// Those that only we read.
	DEBUG_ARANGES = DEBUG_IMAGE_SECTION_COUNT,
	DEBUG_CU_INDEX,
	DEBUG_SECTION_COUNT,
};

#define DEBUG_ENTRY_SECTIONS (BIT(DEBUG_LINE) - 1)

/** Such as ".debug_info". */
const char *dwarf_section_name(enum dwarf_section kind);

/** An ELF file in memory. A zeroed one is empty. */
struct dwarf_image {
	uint8_t *bytes;
	size_t size;
	uint8_t *sections[DEBUG_IMAGE_SECTION_COUNT]; // for its maker to fill; a NUL follows each
};

MUST_CHECK struct error *dwarf_image_init(struct dwarf_image *image, bool big_endian,
					  const uint64_t sizes[DEBUG_IMAGE_SECTION_COUNT]);
void dwarf_image_deinit(struct dwarf_image *image);

/** One thread's handle. A zeroed one is closed, and one that failed to open must be closed too. */
struct dwarf_view {
	Elf *elf;
	Dwarf *dwarf;
	struct dwarf_image copy;
};

/** Takes over `elf`, none of whose debug sections may be compressed. */
MUST_CHECK struct error *dwarf_view_init(struct dwarf_view *view, Elf *elf);

/** Of a copy of the sections. */
MUST_CHECK struct error *dwarf_view_init_copy(struct dwarf_view *view, bool big_endian,
					      const struct span bytes[DEBUG_IMAGE_SECTION_COUNT]);

void dwarf_view_deinit(struct dwarf_view *view);

/** This thread's last failure in libdw, as that of the unit at the offset. */
MUST_CHECK struct error *dwarf_unit_error(Dwarf_Off offset);
