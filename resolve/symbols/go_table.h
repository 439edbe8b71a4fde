/**
 * @file
 * Reads the table of functions that Go's runtime needs for its own tracebacks, and which is
 * therefore still in a stripped program. Its layout is that of Go 1.18 and later.
 */
#pragma once

#include <libelf.h>

#include "base/cursor.h"
#include "resolve/symbols/symbol_table.h"

/** It points into its file's bytes. A zeroed one has no functions. */
struct go_table {
	struct cursor functions, names, values;
	uint64_t function_count, code_address;
	uint8_t instruction_unit;
	uint8_t flags_offset; // in a function's description
};

/** What the table says of the frame at one instruction. */
struct go_frame {
	uint32_t size;	   // by which the function has lowered the stack pointer so far
	bool is_outermost; // a goroutine or a thread starts in it
	bool moves_stack;  // it sets the stack pointer at will, so that `size` may be wrong
};

/** Returns whether the file has such a table. */
bool go_table_init(struct go_table *table, Elf *elf);

/** Returns false if the address is in no Go function. */
bool go_table_frame(const struct go_table *table, uint64_t elf_vaddr, struct go_frame *frame);

/** Returns whether the file has such a table. It must outlive `symbols`. */
bool go_table_read(Elf *elf, struct symbol_table *symbols);
