/**
 * @file
 * Records that are ready to be written, and wait in order behind a join that is yet to be judged.
 * A zeroed queue is empty.
 */
#pragma once

#include "resolve/archive/stack_joiner.h"

/** One allocation, which free() releases. */
struct held_record {
	struct held_record *next;
	struct record record;
	bool is_proposed; // it is the joined form of the next record, and only one is written
	struct join_proposal proposal;
	uint8_t bytes[];
};

struct held_records {
	struct held_record *first, *last;
	size_t size; // in bytes
};

/** Copies the record and its chain. `proposal` may be NULL. */
void held_records_add(struct held_records *held, const struct record *record,
		      const struct join_proposal *proposal);

/** Gives the caller the first record, of which there must be one. */
struct held_record *held_records_take(struct held_records *held);

void held_records_deinit(struct held_records *held);
