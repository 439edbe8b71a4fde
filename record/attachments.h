/**
 * @file
 * Works out which new threads inherited the counters that we opened on running ones (-p, -t).
 *
 * A thread must have each counter exactly once: by inheritance, or else from us. The kernel does
 * not say which threads inherited. clone() copies the parent's events at its start, but writes the
 * FORK record and lists the child in /proc at its end, so a clone() can race with our opening:
 *
 *                   from_ns           opened_ns           settled_ns
 *   xrec    -----------|=== opens them ===|--- waits ---------|------------------>
 *   parent    [ A ]F            [ B ]F                             [ D ]F
 *                  [ C, delayed on the way          ]F
 *
 *   Child   Its FORK (F) is             It has the counters   So
 *   A       before from_ns              none                  a later round opens them on it
 *   B, C    from from_ns to settled_ns  all, some or none     the parent is marked `raced`
 *   D       after settled_ns            all                   it is among the `inheritors`
 *
 * C shows why opened_ns is not the boundary: it copied its parent's events before we opened any.
 * settled_ns is when the parent was next seen asleep, or had run for longer than a clone() takes.
 *
 * counters.c closes the counters of a parent that raced, which takes them from B and C too, and
 * opens them again. With the new from_ns, B and C are case A. If it runs out of retries they count
 * as inheritors when their FORK is after opened_ns.
 *
 * Sampled events need none of this, since a sample that comes twice can be dropped: see
 * duplicate_records.h.
 */
#pragma once

#include "record/rings.h"

enum {
	CLONE_IN_PROGRESS_US = 1000
};

struct attachment {
	int32_t tid;
	bool is_counted;	// we opened counters on it
	uint64_t from_ns;	// before the first was opened, on the recording's clock
	uint64_t opened_ns;	// after the last was
	uint64_t settled_ns;	// when any clone() that began before that was over; 0 until then
	uint64_t enough_cpu_ns; // the thread's CPU time at which such a clone() must be over
	bool raced;		// it has a FORK from `from_ns` to `settled_ns`
};

/** Set the first two members, and zero the rest. */
struct attachments {
	// Where FORK records are. Open a thread's side-band event before its counters.
	const ring_list *rings;
	int clock;
	VECTOR(struct attachment) all;
	struct hash_map ids;	    // by tid
	struct hash_map inheritors; // the tids that have their counters by inheritance
};

/** Call the two around the opening of a thread's counted events, even if it gets none. */
struct attachment *attachments_begin(struct attachments *set, int32_t tid);
void attachments_end(struct attachments *set, struct attachment *attachment, bool is_counted);

/** Waits until every clone() in progress is over. It gives up after a fifth of a second. */
void attachments_settle(struct attachments *set);

/**
 * Works out `raced` and `inheritors` from the side-band records so far, which stay in their rings.
 * Call attachments_settle() first.
 */
void attachments_classify(struct attachments *set);

static inline bool attachments_raced(const struct attachments *set, int32_t tid)
{
	uint32_t id = hash_map_get(&set->ids, tid, 0);
	return id && set->all.items[id - 1].raced;
}

void attachments_deinit(struct attachments *set);
