/**
 * @file
 * The names and lines of a JVM's methods.
 *
 * A method is freed with its class, and its address is used again. So each is read anew for a
 * sample that is later than its last reading. If it has changed, samples in between get no name.
 * Nor do those before its first reading, if classes may have been unloaded meanwhile.
 */
#pragma once

#include "resolve/runtimes/hotspot_layout.h"
#include "resolve/symbols/runtime_names.h"

enum {
	NO_BYTECODE = -1
};

/** Less than it takes to unload code and to make other code in its place. */
#define SAME_MOMENT_NS NS_PER_MS

struct hotspot_method {
	uint32_t id;
	const char *name, *file; // the file may be NULL
	uint64_t code;		 // the address of its bytecode, which its line table follows
	uint32_t code_size;
	bool has_lines;
	uint64_t known_from, known_until;
	uint32_t full_collections;	      // that had ended by `known_until`
	const struct hotspot_method *earlier; // at the same address, or NULL
};

struct hotspot_methods {
	const struct hotspot_layout *layout;
	struct remote_memory *memory;
	struct runtime_names *names;

	struct {
		bool is_counted; // `all` and `full` are as at `read_time`
		bool is_collecting;
		uint32_t all, full;	       // that have begun
		uint64_t read_time, last_time; // when they were last read, and last seen to change
	} collections;

	struct arena arena;
	struct string_pool strings;
	VECTOR(struct hotspot_method *) all; // by id - 1
	struct hash_map ids;		     // by address
	VECTOR(uint64_t) words;		     // by id - 1
	struct hash_map word_ids;	     // by bytecode index and method id
};

void hotspot_methods_deinit(struct hotspot_methods *methods);

/** Reads the counts of collections, unless that was done after `time`. Call it for each sample. */
void hotspot_watch_unloading(struct hotspot_methods *methods, uint64_t time);

/** A time by which any unloading had begun that could have touched what was read so far. Or 0. */
uint64_t hotspot_last_unloading(struct hotspot_methods *methods);

/** The method that was at the address at the sample's time, or NULL. */
const struct hotspot_method *hotspot_method_at(struct hotspot_methods *methods, uint64_t address);

/**
 * A place in a method that was just looked up. NO_BYTECODE stands for its entry.
 * If its line cannot be read it has none, and the memory's `failed` is set.
 */
struct source hotspot_method_source(struct hotspot_methods *methods,
				    const struct hotspot_method *method, int32_t bytecode_index);

/** The same, as the word for a chain. */
uint64_t hotspot_method_word(struct hotspot_methods *methods, const struct hotspot_method *method,
			     int32_t bytecode_index);
