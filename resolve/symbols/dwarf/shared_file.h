/**
 * @file
 * Finds the file into which dwz moved what the debug information of several binaries has in common.
 */
#pragma once

#include "resolve/symbols/dwarf/sections.h"

/** Finds the sections of the file to which `from` links. They stay empty if it has no link. */
MUST_CHECK struct error *shared_file_open(struct binary *binary, const struct dwarf_sections *from,
					  struct dwarf_sections *shared);
