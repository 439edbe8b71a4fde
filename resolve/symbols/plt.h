/**
 * @file
 * Names the stubs of a procedure linkage table as `TARGET@plt`.
 *
 * Linkers lay the table out as they please, so nothing is inferred from a stub's position. Its
 * instructions say which slot of the global offset table it jumps through, and that slot's
 * relocation names the target.
 */
#pragma once

#include <libelf.h>

#include "resolve/symbols/symbol_table.h"

/** Fills and finishes a map of the sections that hold stubs. */
void plt_find_sections(Elf *elf, struct range_map *sections);

/** Fills and finishes `stubs`. The file's `functions` name the targets that it selects itself. */
void plt_read_stubs(Elf *elf, const struct symbol_table *functions, struct symbol_table *stubs);

/** PowerPC's stubs have symbols, such as `0000001b.plt_call.f`. This makes one a stub of `f`. */
void plt_recognize_call_stub(struct symbol *symbol);
