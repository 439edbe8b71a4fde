/**
 * @file
 * How large a call tree a trace of some size may describe.
 *
 * A few bytes can describe a deep new stack, so a forged file could fill any memory. Readers stop
 * at this limit, and a writer pads its file to stay within it. Inlined frames do not count.
 */
#pragma once

#include <stdint.h>

enum {
	STACK_NODES_GRACE = 1 << 22,
	STACK_NODES_PER_BYTE = 16,
};

static inline uint64_t stack_limit_most_nodes(uint64_t file_size)
{
	return STACK_NODES_GRACE + STACK_NODES_PER_BYTE * file_size;
}

static inline uint64_t stack_limit_least_size(uint64_t nodes)
{
	return nodes > STACK_NODES_GRACE ? (nodes - STACK_NODES_GRACE) / STACK_NODES_PER_BYTE + 1
					 : 0;
}
