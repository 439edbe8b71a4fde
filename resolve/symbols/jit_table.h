/**
 * @file
 * The code that a JIT compiler has made, by address and time. It may grow between searches.
 *
 * Code with a time replaces earlier code from then on. Code without one serves where there is no
 * other, and only if nothing of another name ever shared the address. A zeroed table is empty. One
 * thread at a time.
 */
#pragma once

#include "format/names.h"

struct jit_line {
	uint64_t offset; // in its function; the line holds until the next one's
	struct source source;
};

struct jit_code {
	struct function function;
	struct jit_line *lines; // by offset
	size_t line_count;
};

struct jit_table {
	uint64_t levels; // a bit for each that has code
	struct hash_map cell_ids;
	VECTOR(struct jit_cell) cells;
	struct hash_map known;
	struct arena arena; // for the code, and for its names and lines if the caller likes
};

/** Equal only for the same code. */
struct hash_key jit_function_key(const struct function *function);

/** Its strings and lines must outlive the table. Adding the same code again changes nothing. */
void jit_table_add(struct jit_table *table, struct jit_code code);

/** As symbolizer_jit_function(). At NO_TIME, all code counts as having no time. */
const struct jit_code *jit_table_find(struct jit_table *table, uint64_t address, uint64_t time,
				      uint64_t *until);

/** Whether code with a time had come to the address by then. */
bool jit_table_has_code_by(struct jit_table *table, uint64_t address, uint64_t time);

/** Whether code without a time has had two names there. */
bool jit_table_is_ambiguous(struct jit_table *table, uint64_t address);

struct jit_history {
	VECTOR(const struct function *) functions;
};

/** Adds every function that ever held the address. */
void jit_table_history(struct jit_table *table, uint64_t address, struct jit_history *history);

/** Or NULL. */
const struct source *jit_code_source(const struct jit_code *code, uint64_t address);

void jit_table_deinit(struct jit_table *table);
