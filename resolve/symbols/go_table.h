/**
 * @file
 * Reads the table of functions that Go's runtime needs for its own tracebacks, and which is
 * therefore still in a stripped program. Its layout is that of Go 1.18 and later.
 */
#pragma once

#include <libelf.h>

#include "resolve/symbols/symbol_table.h"

/** Returns whether the file has such a table. It must outlive `symbols`. */
bool go_table_read(Elf *elf, struct symbol_table *symbols);
