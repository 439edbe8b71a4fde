/**
 * @file
 * One binary's unwind tables, and what its code and layout say where they are silent.
 * One thread per set of tables.
 */
#pragma once

#include "base/arena.h"
#include "resolve/binaries/binary.h"
#include "resolve/unwind/rule.h"

struct unwind_tables *unwind_tables_create(struct binary *binary);
void unwind_tables_destroy(struct unwind_tables *tables);

/** The rule for an exact program counter or a return address, at an offset in the file. */
const struct rule *unwind_tables_rule(struct unwind_tables *tables, const struct architecture *arch,
				      uint64_t file_offset, bool is_return, struct arena *arena);

/** The instructions around an address in a binary. Returns false if they cannot be had. */
bool code_window_read(struct binary *binary, uint64_t address, struct code_window *code);
