/**
 * @file
 * The first pass over a .xtr file. It hops from header to header, which carry all that an index
 * would, reads descriptors and names, and lists the blocks of records.
 */
#pragma once

#include "format/trace.h"
#include "format/xtr/block.h"

typedef VECTOR(struct block) block_list;

/** Fills in the trace's descriptors, names and times, and notes damage to the file's structure. */
MUST_CHECK struct error *block_index_build(struct trace *trace, block_list *record_blocks);

/**
 * Follows the blocks of one type: each can be decoded only if all before it in its segment were.
 */
struct segment_state {
	const char *contents; // for messages
	uint64_t expected;    // the tally of its type before its next block
	bool readable;
};

/**
 * Whether a block is intact and can be decoded. `before` and `size` are its share in the tally of
 * its type. Notes why not, once for each segment.
 */
bool segment_admits(struct segment_state *segment, struct trace *trace, const struct block *block,
		    uint64_t before, uint64_t size);

#define BLOCK_MALFORMED "is malformed or over a limit"

/** Notes that a block turned out to be bad, and gives up on its segment. */
void segment_abandon(struct segment_state *segment, struct trace *trace, const struct block *block,
		     const char *fault);
