/**
 * @file
 * Names the implementations of indirect functions (IFUNCs) where their own symbols were stripped.
 *
 * The C library exports `strcmp` as a resolver, which returns one of several local functions. Each
 * gets the name `strcmp`, and the extent of the FDE that starts at it. Without one it gets no name.
 */
#pragma once

#include <libelf.h>

#include "resolve/symbols/symbol_table.h"

/** Fills and finishes `implementations` from the IFUNCs among `functions`. `elf` may be NULL. */
void ifunc_read_implementations(Elf *elf, const struct symbol_table *functions,
				struct symbol_table *implementations);
