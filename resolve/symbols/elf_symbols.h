/**
 * @file
 * The functions of a binary, from all its symbol tables: its own, its debug file's, its
 * MiniDebugInfo, Go's, and the stubs of its procedure linkage table. One thread at a time.
 */
#pragma once

#include "resolve/binaries/binary_file.h"
#include "resolve/symbols/symbol_table.h"

/** Either file may be NULL. They must outlive the result. */
struct elf_symbols *elf_symbols_create(const struct elf_image *image,
				       const struct elf_image *debug_image);
void elf_symbols_destroy(struct elf_symbols *symbols);

/** NAMES_FUNCTIONS, NAMES_EXPORTS_ONLY or NAMES_UNREADABLE. */
enum name_quality elf_symbols_quality(const struct elf_symbols *symbols);

/** Why symbols that the files have were not read, as a constant string; or NULL. */
const char *elf_symbols_error(const struct elf_symbols *symbols);

/** As symbol_table_find(). */
const struct function *elf_symbols_find(struct elf_symbols *symbols, uint64_t elf_vaddr,
					uint64_t callers_address);

/** As symbol_table_visit(), without the stubs. */
void elf_symbols_visit(const struct elf_symbols *symbols, symbol_visitor *visit, void *context);

/** The address of a symbol in code, or 0. It searches all of them. */
uint64_t elf_symbols_address_of(const struct elf_symbols *symbols, const char *name);
