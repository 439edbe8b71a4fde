/**
 * @file
 * Recognises the records that a thread gives twice.
 *
 * A thread that starts while we attach may have inherited all, some or none of its parent's events,
 * and nothing tells which. So it gets events of its own in a later round. From then on, whatever it
 * and its descendants write through the events of an earlier round is an echo.
 *
 * A zeroed structure knows of no such thread. Records must be shown in time order, by one thread.
 */
#pragma once

#include "kernel/record.h"

struct echoes {
	VECTOR(struct late_thread {
		uint32_t round;
		uint64_t since;
	}) late;
	struct hash_map late_by_tid; // descendants included
	struct hash_map round_by_id; // absent for round 0
};

/** `since` is when its own events were all open. */
void echoes_add_thread(struct echoes *echoes, int32_t tid, uint32_t round, uint64_t since);
void echoes_add_id(struct echoes *echoes, uint64_t id, uint32_t round);

bool echoes_check(struct echoes *echoes, const struct record *record);

/** For records that the kernel wrote. */
static inline bool echoes_include(struct echoes *echoes, const struct record *record)
{
	return unlikely(echoes->late.count) && echoes_check(echoes, record);
}

void echoes_deinit(struct echoes *echoes);
