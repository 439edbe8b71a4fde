/**
 * @file
 * One compilation unit's line number program: the file and line of each address.
 * One thread at a time.
 *
 * libdw has such a reader, but it sorts the rows of all sequences into one list. Those of functions
 * that the linker discarded start at address 0, so in a position-independent file they land among
 * real ones and give wrong lines. The sorting is also most of its time.
 *
 * Few rows are ever asked for. So only checkpoints are kept, and a search runs the program from the
 * nearest one.
 */
#pragma once

#include "resolve/symbols/dwarf/sections.h"
#include "resolve/symbols/range_map.h"

struct line_row {
	uint64_t address;
	uint32_t file, line;
};

struct line_file {
	const char *name;
	uint64_t folder;
	const uint8_t *md5; // of its contents, or NULL
	const char *path;   // once it has been asked for
};

/** What the header says about the opcodes. */
struct line_coding {
	uint8_t instruction_size, line_range, first_special;
	int8_t line_base;
	uint32_t range_inverse;	       // 2^16 / line_range, rounded up
	const uint8_t *operand_counts; // by opcode - 1
};

/** A row, and how much of the program was left after it. */
struct line_mark {
	struct line_row row;
	size_t left;
};

/** A zeroed table is empty. */
struct line_table {
	struct line_coding coding;
	struct cursor program;
	const char *compilation_folder;
	VECTOR(const char *) folders;
	VECTOR(struct line_file) files;
	VECTOR(struct line_mark) marks;
	VECTOR(size_t) sequence_ends; // in `marks`, by id - 1
	struct range_map sequences;
};

/**
 * Reads the program at `offset` as far as it is well-formed, less the sequences that start below
 * `code_start`. The sections and the folder, which may be NULL, must outlive the table. False if
 * some of it was malformed.
 */
bool line_table_read(struct line_table *table, const struct dwarf_sections *sections,
		     uint64_t offset, const char *compilation_folder, uint64_t code_start);

bool line_table_find(const struct line_table *table, uint64_t address, struct line_row *row);

/** The file's name joined with its folders and kept in `paths`, or NULL. */
const char *line_table_path(struct line_table *table, uint64_t file, struct string_pool *paths);

/** The MD5 that the first program to give one has for a file, or NULL. It lies in the sections. */
const uint8_t *line_tables_find_md5(const struct dwarf_sections *sections, const char *path);

void line_table_deinit(struct line_table *table);
