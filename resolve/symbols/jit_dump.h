/**
 * @file
 * Reads a jitdump file, in which a JIT compiler logs when it loads and moves code, and its lines.
 *
 * A zeroed reader is at the start. A record that is cut off is read once the file has grown.
 */
#pragma once

#include "resolve/symbols/jit_index.h"
#include "resolve/symbols/jit_table.h"

struct jit_dump {
	bool use_times;		 // the trace is on CLOCK_MONOTONIC; set it before reading
	int64_t clock_offset_ns; // by which the writer's clock is ahead of the trace's; likewise
	uint32_t heir; // if not 0: the dump is an ancestor's, and only this pid's code is wanted
	bool has_lines;
	const char *error; // why some of it was dropped, or NULL
	size_t offset;

	uint32_t pid; // of the process that made the file
	bool big_endian;
	bool is_v8;
	bool has_plain_lines; // some function has shown that line addresses lack V8's 0x40 bias
	struct jit_index index;
	struct pending_lines {
		struct hash_map ids;	// by the address of code that is yet to be loaded
		VECTOR(size_t) offsets; // of the records with their lines, by id - 1
	} pending;

	// A move tells only where the code goes, and needs its load.
	bool has_moves;
	struct hash_map load_ids; // by the compiler's index
	VECTOR(struct jit_code) loads;
	struct string_pool files;
};

/** Adds what is new in the file. The reader must outlive the table's results. */
void jit_dump_read(struct jit_dump *dump, struct span file, struct jit_table *table);

/**
 * As perf_map_search(). The table may have been emptied since the last reading. Once `has_moves` is
 * set, this has read the whole file, and only jit_dump_read() may follow, on the same table.
 */
void jit_dump_search(struct jit_dump *dump, struct span file, const struct wanted_code *wanted,
		     struct jit_table *table);

void jit_dump_deinit(struct jit_dump *dump);
