/**
 * @file
 * Counts each lost record once. A zeroed counter is ready.
 *
 * The kernel reports an overflow in LOST, and samples that the hardware dropped in LOST_SAMPLES.
 * At the end perf adds LOST_SAMPLES without a time, which repeat all the overflows, and include any
 * that came too late for a LOST.
 */
#pragma once

#include "kernel/record.h"

struct loss_counter {
	uint64_t unrepeated; // overflows that no closing record has covered yet
};

/** The number of losses that the record is the first to tell of. Any record may be given. */
static inline uint64_t loss_counter_take(struct loss_counter *counter, const struct record *record)
{
	uint64_t count;
	if ((record->type != RECORD_LOST && record->type != RECORD_LOST_SAMPLES) ||
	    !record_decode_lost(record, &count))
		return 0;
	if (record->type == RECORD_LOST) {
		counter->unrepeated += count;
		return count;
	}
	// perf marks so the samples that a BPF filter dropped on purpose.
	if (record->misc & PERF_RECORD_MISC_EXT_RESERVED)
		return 0;
	uint64_t repeated = record->time == NO_TIME ? MIN(count, counter->unrepeated) : 0;
	counter->unrepeated -= repeated;
	return count - repeated;
}
