/**
 * @file
 * The DWARF sections of a file that names and lines need, inflated when they are first wanted.
 */
#pragma once

#include "resolve/binaries/binary_file.h"
#include "resolve/symbols/dwarf/view.h"

/** A section as it is in the file. */
struct stored_section {
	enum dwarf_section kind;
	struct span bytes;
	bool is_compressed;
	uint32_t method; // of compression
	uint64_t size;	 // of its contents
};

enum dwarf_role {
	DWARF_MAIN,   // a binary or its debug file
	DWARF_SHARED, // what dwz moved out of several of those
	DWARF_SPLIT,  // the sections with `.dwo` in their names
};

/** A zeroed one is empty. */
struct dwarf_sections {
	const struct elf_image *file;
	Elf *elf;
	bool big_endian;
	VECTOR(struct stored_section) stored; // an object file has one for each type unit
	uint64_t sizes[DEBUG_SECTION_COUNT];  // of the contents of all of a kind
	bool needs_image;		      // libdw is not to read the file itself
	struct error *entry_error;	      // why DEBUG_ENTRY_SECTIONS did not load

	uint32_t loaded;			// a bit for each
	struct span bytes[DEBUG_SECTION_COUNT]; // a section of strings is empty or ends in a NUL
	struct dwarf_image image;
	void *inflated[DEBUG_SECTION_COUNT]; // those that are in neither the file nor the image
};

/** Finds the sections, of which there may be none. Call dwarf_sections_deinit() in any case. */
MUST_CHECK struct error *dwarf_sections_init(struct dwarf_sections *sections,
					     const struct elf_image *file, enum dwarf_role role);

/**
 * Fills in the `bytes` of the sections whose bits are in `wanted`, which has all of
 * DEBUG_ENTRY_SECTIONS or none. Inflating can take longer than all else. A section that fails stays
 * empty, and is not tried again.
 */
MUST_CHECK struct error *dwarf_sections_load(struct dwarf_sections *sections, uint32_t wanted);

/** Loads DEBUG_ENTRY_SECTIONS and opens them. Not for DWARF_SPLIT, whose units are copied out. */
MUST_CHECK struct error *dwarf_sections_view(struct dwarf_sections *sections,
					     struct dwarf_view *view);

void dwarf_sections_deinit(struct dwarf_sections *sections);

/** Reads a unit's initial length, in any section, and gives the rest of the unit. */
static inline struct cursor dwarf_take_unit(struct cursor *section, bool *is_dwarf64)
{
	uint32_t size = cursor_u32(section);
	*is_dwarf64 = size == UINT32_MAX;
	return cursor_slice(section, *is_dwarf64 ? cursor_u64(section) : size);
}
