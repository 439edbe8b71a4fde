/**
 * @file
 * Which threads inherited the events that we opened on running ones.
 *
 * The kernel does not say. A thread inherits early in its making, while its FORK record and its
 * entry in /proc come last. So what a thread made before it got the events has none, what it made
 * after it was next seen outside clone() has all, and anything in between is in doubt.
 */
#pragma once

#include "record/rings.h"

enum {
	CLONE_IN_PROGRESS_US = 1000
};

struct attachment {
	int32_t tid;
	bool is_counted;	// it was given counted events, the first of them at `from_ns`
	uint64_t from_ns;	// on the recording's clock
	uint64_t opened_ns;	// when it had them all
	uint64_t settled_ns;	// when any clone() from before then was over, or 0
	uint64_t enough_cpu_ns; // by which it would be
	bool in_doubt;
};

/** Set the first two members, and zero the rest. */
struct attachments {
	// They must have had each thread's side-band event before the others.
	const ring_list *rings;
	int clock;
	VECTOR(struct attachment) all;
	struct hash_map ids;   // by tid
	struct hash_map heirs; // of counted events, by tid
};

/** Call the two around the opening of a thread's counted events, even if it gets none. */
struct attachment *attachments_begin(struct attachments *set, int32_t tid);
void attachments_end(struct attachments *set, struct attachment *attachment, bool is_counted);

/** Waits for the threads that were being made. It gives up after a fifth of a second. */
void attachments_settle(struct attachments *set);

/**
 * Works out `in_doubt` and `heirs` from the side-band records so far, which stay in their rings.
 */
void attachments_judge(struct attachments *set);

static inline bool attachments_doubt(const struct attachments *set, int32_t tid)
{
	uint32_t id = hash_map_get(&set->ids, tid, 0);
	return id && set->all.items[id - 1].in_doubt;
}

void attachments_deinit(struct attachments *set);
