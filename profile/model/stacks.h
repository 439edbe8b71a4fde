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
		    uint64_t time, bool truncated);

/** Starts to fetch a stack that will soon be added, guessing that it is of the last process. */
void stacks_prefetch(const struct stacks *stacks, struct hash_key key, uint8_t cpumode);

/** Makes whole all the stacks that were added. `progress` may be NULL. */
void stacks_name(struct stacks *stacks, progress_fn *progress);
