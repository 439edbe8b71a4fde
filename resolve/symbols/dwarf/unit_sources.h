/**
 * @file
 * The inlined functions and lines at addresses in some of a binary's compilation units.
 *
 * Only the units and functions that are hit are read, each once. Results are borrowed until it is
 * destroyed. One thread at a time, but it has libdw handles of its own, so several work side by
 * side.
 */
#pragma once

#include "resolve/symbols/dwarf/sections.h"

/** All must outlive the result. Creating it loads the sections that it needs. */
struct unit_sources_config {
	struct binary *binary;
	struct dwarf_sections *sections;
	struct dwarf_sections *shared_sections; // what dwz moved out; they may be empty
	uint64_t code_start;
	bool with_lines;
};

struct unit_sources;

/** It gives a result even with an error, which then finds less or nothing. */
MUST_CHECK struct error *unit_sources_create(const struct unit_sources_config *config,
					     struct unit_sources **sources);
void unit_sources_destroy(struct unit_sources *sources);

/**
 * As debug_info_find(), in the unit whose header is at the offset. `*error` is NULL, or says what
 * of the unit could not be read.
 */
const struct source *unit_sources_find(struct unit_sources *sources, Dwarf_Off unit_offset,
				       uint64_t elf_vaddr, bool name_real_function,
				       const struct error **error);
