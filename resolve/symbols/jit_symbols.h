/**
 * @file
 * The names of one process's JIT code, from its perf map and its jitdump. One thread at a time.
 */
#pragma once

#include "resolve/binaries/binary.h"
#include "resolve/symbols/jit_dump.h"
#include "resolve/symbols/perf_map.h"

/** A zeroed one has read nothing. */
struct jit_symbols {
	struct jit_table table;
	enum name_quality quality;
	const char *file_error; // why a file that is there went unread, or NULL
	struct perf_map map;
	struct jit_dump dump, inherited_dump;
	bool knew_of_dump; // at the last refresh
	bool searches;	   // since a file is too large to hold
};

/**
 * Reads what the process has added to its files. Given `wanted`, the table may from then on lack
 * what perf_map_search() leaves out, and lose what it had. Every later call must then give it too.
 */
void jit_symbols_refresh(struct jit_symbols *jit, struct binary *binary,
			 const struct trace_info *info, const struct wanted_code *wanted_or_null);

void jit_symbols_deinit(struct jit_symbols *jit);
