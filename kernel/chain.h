/**
 * @file
 * Call chains as we store them.
 *
 * A chain is the kernel's: addresses, leaf first, with a PERF_CONTEXT_* marker ahead of each part.
 * The address after a marker is an exact program counter, and the others are return addresses. Our
 * unwinder repeats PERF_CONTEXT_USER ahead of code that a signal interrupted.
 */
#pragma once

#include "base/compiler.h"

enum {
	MAX_CHAIN_WORDS = 16384
};

/** Why a chain ends where it does. The numbers are stored in traces. */
enum chain_end {
	CHAIN_AS_RECORDED,   // the kernel's own chain, or none
	CHAIN_ROOT,	     // unwound to the outermost frame
	CHAIN_NO_USER_STACK, // a kernel thread, or a task in the midst of exec or exit

	CHAIN_FIRST_TRUNCATED,
	CHAIN_COPY_ENDED = CHAIN_FIRST_TRUNCATED, // the stack goes on beyond its copy
	CHAIN_SHORTENED,			  // the recorder fell behind, and cut the copy
	CHAIN_UNMAPPED,				  // an address in no known mapping
	CHAIN_NO_BINARY,			  // the mapped file was not found
	CHAIN_NO_RULE,	    // no unwind rule for the address, and no usable frame pointer
	CHAIN_BAD_RULE,	    // a rule that needs what the sample lacks, or that leads nowhere
	CHAIN_TOO_DEEP,	    // the kernel's depth limit, or ours
	CHAIN_UNKNOWN_ARCH, // no unwinder for the architecture
	CHAIN_PAGE_ABSENT,  // the copy stops early, at a page that was not in memory

	CHAIN_JOINED, // whole, with an outer part that was read from the thread at another time
	CHAIN_END_COUNT,
};

static inline bool chain_is_truncated(enum chain_end end)
{
	return end >= CHAIN_FIRST_TRUNCATED && end != CHAIN_JOINED;
}

/** A few words for people and for SQL, such as "no unwind rule". */
const char *chain_end_name(enum chain_end end);

/** The PERF_RECORD_MISC_* mode of the addresses that follow a marker. */
uint8_t chain_marker_cpumode(uint64_t marker);
