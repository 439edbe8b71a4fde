/**
 * @file
 * Counts why one trace's stacks end where they do. A zeroed counter is empty.
 */
#pragma once

#include "profile/model/profile.h"

struct cut_stack {
	uint32_t stack_id;
	enum chain_end reason;
	uint64_t samples;
};

struct stack_ends {
	uint64_t whole[CHAIN_FIRST_TRUNCATED];
	struct hash_map cut_ids;
	VECTOR(struct cut_stack) cuts; // by id - 1
};

void stack_ends_count(struct stack_ends *ends, uint32_t stack_id, enum chain_end end);

/** Once the stacks are named: adds the rows to the profile, and releases the counter. */
void stack_ends_finish(struct stack_ends *ends, struct profile *profile, uint32_t trace_id);
