/**
 * @file
 * The names and lines of a JVM's methods.
 *
 * A method is freed with its class, and its address is used again. So each is read anew for a
 * sample that is later than its last reading. If it has changed, samples in between get no name.
 */
#pragma once

#include "resolve/runtimes/hotspot_layout.h"
#include "resolve/symbols/runtime_names.h"

enum {
	NO_BYTECODE = -1
};

struct hotspot_method {
	uint32_t id;
	const char *name, *file; // the file may be NULL
	uint64_t code;		 // the address of its bytecode, which its line table follows
	uint32_t code_size;
	bool has_lines;
	uint64_t known_from, known_until;
};

struct hotspot_methods {
	const struct hotspot_layout *layout;
	struct remote_memory *memory;
	struct runtime_names *names;

	struct arena arena;
	struct string_pool strings;
	VECTOR(struct hotspot_method *) all; // by id - 1
	struct hash_map ids;		     // by address
	VECTOR(uint64_t) words;		     // by id - 1
	struct hash_map word_ids;	     // by bytecode index and method id
};

void hotspot_methods_deinit(struct hotspot_methods *methods);

/** The method that was at the address at the sample's time, or NULL. */
const struct hotspot_method *hotspot_method_at(struct hotspot_methods *methods, uint64_t address);

/** A place in a method that was just looked up. NO_BYTECODE stands for its entry. */
struct source hotspot_method_source(struct hotspot_methods *methods,
				    const struct hotspot_method *method, int32_t bytecode_index);

/** The same, as the word for a chain. */
uint64_t hotspot_method_word(struct hotspot_methods *methods, const struct hotspot_method *method,
			     int32_t bytecode_index);
