/**
 * @file
 * Finds the outer parts of cut stacks in reads of the living thread, and judges them.
 *
 * No read is from the sample's own moment, and two callers can lead to frames that are equal byte
 * for byte. So a join is first proposed, and is judged when later samples have brought their reads.
 * Each read that shows an overlap (see cut_stack.h) is a *sighting* of what lies beyond it, and one
 * sighting that differs ends the joins at that overlap. It spares earlier samples only if none
 * follows it: the thread had then left, and the read was of frames that had returned.
 *
 * A join is believed on any of these grounds:
 *
 * - The same call was sighted just before the sample, or just after it and again later.
 * - The same frames were sighted many times, before the sample and after it. For a sample from
 *   before the first read, that read must show all its callers, and the sightings must go on
 *   for longer than it had to wait for them.
 * - The same holds for the large frame in which the copy ends, whatever it was calling, and the
 *   sample's own reads lead from that frame to the same root.
 */
#pragma once

#include "kernel/decoded_record.h"
#include "resolve/tasks/tasks.h"
#include "resolve/unwind/unwinder.h"

enum {
	JOIN_DELAY_NS = 300000000, // from a sample to its judgement
};

struct join_proposal {
	uint64_t time;
	uint64_t sighted_time;			   // of the sample's later sighting
	struct hash_key frames, call, large_frame; // what was sighted
	uint64_t outer;				   // a hash of the outer part
	bool is_same_call;			   // in a read next to the sample
	bool stands_still; // no read came before it, but the first shows all its callers
};

/** `clock` is the records'. The unwinder must outlive the joiner. */
struct stack_joiner *stack_joiner_create(struct unwinder *unwinder, int clock);
void stack_joiner_destroy(struct stack_joiner *joiner);

/**
 * Takes a sample that has just been unwound to the end of its copy. Returns the whole chain that it
 * may have, until the next call, or an empty one.
 */
struct span stack_joiner_propose(struct stack_joiner *joiner, const struct thread *thread,
				 struct decoded_record *sample, struct join_proposal *proposal);

bool stack_joiner_believes(const struct stack_joiner *joiner, const struct join_proposal *proposal);

/** Says that no earlier sample will come. */
void stack_joiner_advance(struct stack_joiner *joiner, uint64_t time);
