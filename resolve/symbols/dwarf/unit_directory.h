/**
 * @file
 * Which compilation unit has the code at an address. One thread at a time.
 */
#pragma once

#include "resolve/symbols/dwarf/sections.h"
#include "resolve/symbols/dwarf/unit.h"

/** Units are numbered from 1. */
struct unit_directory {
	struct dwarf_sections *sections;
	uint64_t code_start;
	VECTOR(Dwarf_Off) offsets;	   // of their headers, by number - 1
	struct hash_map numbers;	   // by offset
	struct range_map listed, unlisted; // by whether .debug_aranges has them
	bool sought_unlisted;
	struct error *error; // the first that was met, for its user to take
};

/** The sections must outlive it. It loads those that it needs, when it needs them. */
void unit_directory_init(struct unit_directory *directory, struct dwarf_sections *sections);
void unit_directory_deinit(struct unit_directory *directory);

/** The unit's number, or 0. */
uint32_t unit_directory_find(struct unit_directory *directory, uint64_t elf_vaddr);
