/**
 * @file
 * Demangles D's symbols through libiberty: `_D3geo4Grid3sumMxFiZi` is `geo.Grid.sum`.
 */
#pragma once

#include "base/buffer.h"

bool d_is_mangled(const char *symbol);

/** Appends the name without its parameters, or nothing if the symbol is malformed or too complex.
 */
void d_demangle(const char *symbol, struct buffer *name);
