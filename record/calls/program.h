/**
 * @file
 * A binary whose functions are to be probed: its code, and its symbols with their sizes.
 */
#pragma once

#include "base/id_set.h"
#include "resolve/binaries/binary_file.h"

struct code_symbol {
	const char *name; // the linker's
	uint64_t elf_vaddr, size;
	bool is_indirect; // it chooses a function when the program is loaded
};

typedef VECTOR(const struct code_symbol *) code_symbols;

struct program {
	char *path;
	int fd;
	struct elf_image *image;
	bool has_landing_pads;		    // it has code that only exceptions reach
	VECTOR(struct code_symbol) symbols; // by address, from its debug file too
	const char *symbols_error;	    // why some could not be read, or NULL
	id_set entries; // file offsets of symbols, and of what far branches may lead to
	struct arena arena;
};

/** A name without a slash is sought here, among programs, then among the system's libraries. */
MUST_CHECK struct error *program_open(const char *name, struct program **program);
void program_destroy(struct program *program);
DEFINE_CLEANUP(struct program, program_destroy)

/**
 * Appends the functions that have this name, in source or for the linker, or that match it as a
 * glob: one symbol for each address. Fails, with the nearest names, if there are none.
 */
MUST_CHECK struct error *program_find(const struct program *program, const char *name,
				      code_symbols *found);

/** The first function whose name for the linker matches, or NULL. */
const struct code_symbol *program_symbol(const struct program *program, const char *glob);

/** The part that the compiler moved out of some function and that holds the address, or NULL. */
const struct code_symbol *program_cold_part(const struct program *program, uint64_t elf_vaddr);

/** Whether other code may lead to that place in the function. It knows only x86-64's branches. */
bool program_may_enter_at(const struct program *program, const struct code_symbol *function,
			  uint64_t elf_vaddr);

/** The symbol's bytes and where they are in the file. Empty unless they are all executable. */
struct span program_code(const struct program *program, const struct code_symbol *symbol,
			 uint64_t *file_offset);
