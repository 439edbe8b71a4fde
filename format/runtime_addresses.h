/**
 * @file
 * How a frame of a language such as Python stands in a call chain: as an address that no machine
 * has, in a binary that is no file. The trace's names give its function, file and line.
 *
 *     63        48 47              18 17       2 1 0
 *     | runtime   | function         | site     | 0 |
 *
 * A site is one line of the function, with whatever was inlined there. The last two bits leave room
 * for the one that readers take off a return address.
 */
#pragma once

#include "base/compiler.h"

/** The numbers are stored in traces. */
enum runtime_id {
	RUNTIME_PYTHON,
	RUNTIME_JAVA,
	RUNTIME_COUNT,
};

enum {
	FIRST_RUNTIME_PREFIX = 0x7e70,
	RUNTIME_PREFIX_SHIFT = 48,
	RUNTIME_FUNCTION_SHIFT = 18,
	RUNTIME_SITE_SHIFT = 2,
};

/** The runtime that the address is of, or RUNTIME_COUNT. */
static inline enum runtime_id runtime_of_address(uint64_t address)
{
	return MIN((address >> RUNTIME_PREFIX_SHIFT) - FIRST_RUNTIME_PREFIX, RUNTIME_COUNT);
}

/** The path of its binary. */
static inline const char *runtime_path(enum runtime_id runtime)
{
	return (const char *const[]){
		[RUNTIME_PYTHON] = "[python]", [RUNTIME_JAVA] = "[java]"
	}[runtime];
}
