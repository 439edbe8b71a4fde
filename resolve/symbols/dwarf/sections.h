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

/** A zeroed one is empty. */
struct dwarf_sections {
	Elf *elf;
	bool big_endian;
	struct span bytes[DEBUG_SECTION_COUNT]; // a section of strings is empty or ends in a NUL
	void *inflated[DEBUG_SECTION_COUNT];
};

/** Takes the sections with or without `.dwo` in their names. False if there is no DWARF. */
bool dwarf_sections_init(struct dwarf_sections *sections, const struct elf_image *image_or_null);
void dwarf_sections_deinit(struct dwarf_sections *sections);

/** A zeroed one is closed. */
struct dwarf_view {
	Elf *elf;
	Dwarf *dwarf;
};

/** The bytes must outlive the view, but `sections` itself may be an altered copy that does not. */
bool dwarf_view_init(struct dwarf_view *view, const struct dwarf_sections *sections);
void dwarf_view_deinit(struct dwarf_view *view);
