/**
 * @file
 * Finds a process's perf map. Its name holds only a pid, so the file may be that of an earlier or a
 * later process, and some runtimes append to what they find.
 */
#pragma once

#include "resolve/binaries/set_state.h"

/**
 * A descriptor for the caller, positioned where the BINARY_JIT's own lines start, or -1. Call it
 * with the binary's lock. `refusal` is as in binary_open_jit_file().
 */
int perf_map_open(struct binary *binary, const char **refusal);

/** For a process that has just been seen: notes what an earlier one left in its map. */
void perf_map_note_leftover(struct jit_process *process);

/** For a process that has just ended: copies its map, before another with its pid rewrites it. */
void perf_map_keep(struct binary_set *set, struct jit_process *process);
