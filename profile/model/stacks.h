/**
 * @file
 * Interns one trace's stacks into a profile.
 *
 * A stack that was seen before costs one hash and one lookup. A new one gets its id at once, while
 * its addresses are named on other threads. When the names are in, that id goes to the innermost
 * inlined frame, and the functions around it become further nodes.
 */
#pragma once

#include "profile/model/frames.h"
#include "resolve/tasks/chain_steps.h"

/** Everything that it is given must outlive it. */
struct stacks *stacks_create(struct frame_maker *frames, struct tasks *tasks, enum naming naming);
void stacks_destroy(struct stacks *stacks);

/** The id of the stack at a place and a time, or 0 without even an ip. See stack_key_of(). */
uint32_t stacks_add(struct stacks *stacks, const struct sample_place *place, struct hash_key key,
		    uint64_t time, enum chain_end end);

enum stack_part {
	STACK_WHOLE,
	STACK_OF_ENTRY,	 // its leaf is the function that was entered, and not one inlined there
	STACK_USER_PART, // without the kernel's frames
};

uint32_t stacks_add_part(struct stacks *stacks, const struct sample_place *place,
			 struct hash_key key, uint64_t time, enum chain_end end,
			 enum stack_part part);

/** For a place without a chain: the function that was entered there. It is no stack until it is
 * nested. */
uint32_t stacks_find_entry(struct stacks *stacks, const struct sample_place *place, uint64_t time);

/** Such an entry, as called from a stack, which may be 0. */
uint32_t stacks_nest(struct stacks *stacks, uint32_t parent_id, uint32_t site_id);

/** A system call, as called from a stack, which may be 0. The name must be the profile's. */
uint32_t stacks_add_syscall(struct stacks *stacks, uint32_t caller_id, const char *name,
			    uint64_t number);

/** Starts to fetch a stack that will soon be added. */
void stacks_prefetch(struct stacks *stacks, const struct decoded_record *sample);

/** The nodes that were added, not counting those of inlined frames. */
size_t stacks_node_count(const struct stacks *stacks);

/** Makes whole all the stacks that were added. `progress` may be NULL. */
void stacks_name(struct stacks *stacks, progress_fn *progress);
