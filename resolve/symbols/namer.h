/**
 * @file
 * A thread pool that symbolizes distinct addresses, while the caller goes on reading.
 *
 * Each binary has one work queue for functions and one for sources, which passes addresses on to a
 * queue for each further shard of its DWARF. One thread at a time serves a queue, so threads do not
 * contend for a binary's locks.
 *
 * One thread calls these functions.
 */
#pragma once

#include <stdatomic.h>

#include "base/progress.h"
#include "resolve/symbols/symbolizer.h"

/** An address in a binary. It must not move while the namer has it. */
struct code_location {
	struct binary *binary;
	uint64_t address;
	const struct function *function; // for JIT code, the caller sets it
	const struct source *source;
	atomic_bool source_is_known;
};

/** When the names of stacks are needed. Later is quicker. */
enum naming {
	NAME_NOTHING, // stacks have their addresses only
	NAME_AT_END,  // dsos, symbols, frames and stacks are whole when the reading is over
	NAME_AT_ONCE, // they are whole for each sample by the time that observers see it
};

enum name_part {
	NAME_FUNCTION,
	NAME_SOURCE,
	NAME_PARTS,
};

/** Names a location on the calling thread. */
void code_location_name(struct code_location *location, struct symbolizer *symbolizer,
			enum name_part part);

struct namer *namer_create(struct symbolizer *symbolizer);

/** Drops what has not been started. */
void namer_destroy(struct namer *namer);

/** A binary's first location is started at once, since opening it is slow. Others go in batches. */
void namer_submit(struct namer *namer, struct code_location *location, enum name_part part);

/** Frees its queues for a binary. Returns false, and does nothing, if they still have work. */
bool namer_forget(struct namer *namer, const struct binary *binary);

/** Starts the batches that are not full. */
void namer_kick(struct namer *namer);

/** Polled several times a second while waiting for line lookups; return true to cancel them. */
struct cancellation {
	bool (*is_requested)(void *context); // or NULL
	void *context;
};

/** Waits until every location is named, or else returns false. `progress` may be NULL. */
bool namer_finish(struct namer *namer, progress_fn *progress, struct cancellation cancellation);
