/**
 * @file
 * Finds the line of an instruction in a CPython code object's line table, in any of its three
 * forms.
 */
#pragma once

#include "base/cursor.h"

/** `position` is in bytes, and is negative before the first instruction. Returns 0 for no line. */
uint32_t python_line_at(unsigned minor, struct span table, uint32_t first_line, int64_t position);
