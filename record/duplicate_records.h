/**
 * @file
 * Recognises the records that a thread writes twice because it has an event twice.
 *
 * A thread that starts while we attach may have inherited all, some or none of its parent's events,
 * and the kernel does not say which. So a later round of attaching opens events on it too. From
 * then on, what it and its descendants write through an earlier round's event is a duplicate:
 *
 *   round 0   open event 1 on P
 *             P starts T, which inherits event 1    T's records with id 1 are kept
 *   round 1   open event 2 on T, at time `since`    now those are dropped, and id 2 is kept
 *             T starts U, which inherits both       the same goes for U
 *
 * A zeroed structure knows of no such thread. One thread passes it the records, in time order.
 */
#pragma once

#include "kernel/record.h"

struct duplicate_records {
	VECTOR(struct late_thread {
		uint32_t round;
		uint64_t since;
	}) late;
	struct hash_map late_by_tid; // descendants included
	struct hash_map round_by_id; // absent for round 0
};

/** `since` is when its own events were all open. */
void duplicate_records_add_thread(struct duplicate_records *duplicates, int32_t tid, uint32_t round,
				  uint64_t since);
void duplicate_records_add_id(struct duplicate_records *duplicates, uint64_t id, uint32_t round);

bool duplicate_records_check(struct duplicate_records *duplicates, const struct record *record);

/** Whether a record that the kernel wrote is a duplicate. */
static inline bool duplicate_records_contain(struct duplicate_records *duplicates,
					     const struct record *record)
{
	return unlikely(duplicates->late.count) && duplicate_records_check(duplicates, record);
}

void duplicate_records_deinit(struct duplicate_records *duplicates);
