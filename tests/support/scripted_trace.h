/**
 * @file
 * For fuzzers: makes a .xtr file of all that xrec's modes record, from a script in which any bytes
 * mean something. A mutation then changes what happened, and seldom breaks a record.
 *
 *	u8 modes; then for each step: u8 action, task, delay, argument
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

enum {
	SCRIPT_FIRST_TID = 100,
	SCRIPT_START_NS = 1000000000,
};

enum script_kind {
	SCRIPT_SOUND, // threads do only what real ones can, with losses and pauses
	SCRIPT_WILD,  // records may be missing, malformed or out of order, with any bytes in names
};

/** Appends the file. */
void scripted_trace_build(struct cursor script, enum script_kind kind, struct buffer *out);
