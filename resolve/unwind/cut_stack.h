/**
 * @file
 * Continues a stack that is deeper than its copy, in memory that was read at another time.
 *
 *     sample's copy   | leaf ......... | overlap |
 *     other memory               ..... | overlap | outer part ......... root |
 *
 * The overlap is the copy's last few frames. Memory *shows* a cut stack if it holds the same return
 * addresses there. It shows the *same call* if the registers that those frames saved are equal too.
 *
 * A copy often ends in a *large frame*. Its place and size then tell its function, whatever it
 * calls.
 */
#pragma once

#include "base/buffer.h"
#include "resolve/unwind/unwinder.h"
#include "resolve/unwind/walk.h"

/** What a walk through the overlap finds. */
struct overlap {
	struct hash_key frames;	  // of their place and return addresses
	uint64_t saved_registers; // a hash, or 0 if they saved none
};

/** It starts zeroed, and can be used for one sample after another. */
struct cut_stack {
	struct walk first;    // at the sampled frame
	struct walk inner;    // at the frame where the overlap begins
	struct walk last;     // at the frame whose caller is beyond the copy
	uint64_t large_frame; // a hash of that frame's place and size, or 0 if it is small
	uint64_t copy_end;
	bool has_overlap;
	struct overlap overlap;
	struct buffer known; // the sample's chain, which the kernel's may have taken past the copy
	size_t copied_size;  // the part of it that the copy gave
};

static inline uint64_t cut_stack_overlap_start(const struct cut_stack *cut)
{
	return cut->inner.registers.values[cut->inner.arch->sp];
}

/**
 * Takes a sample that has just been unwound, and moves its chain from the unwinder to `cut`.
 * Returns false if its copy has neither an overlap nor a large frame.
 */
bool cut_stack_find(struct cut_stack *cut, struct unwinder *unwinder,
		    const struct address_space *space, const struct sample_fields *fields,
		    struct record *record);

struct continuation {
	struct span outer; // words to follow the copied ones, until the unwinder is next used
	uint64_t root_sp;
	bool is_same_call;
};

/** Returns false unless the memory shows the stack, and leads from there to a root. */
bool cut_stack_continue(const struct cut_stack *cut, struct unwinder *unwinder, uint64_t start,
			struct span memory, struct continuation *continuation);

/** The same from the last frame, with no proof that the memory has anything to do with it. */
bool cut_stack_continue_blindly(const struct cut_stack *cut, struct unwinder *unwinder,
				uint64_t start, struct span memory,
				struct continuation *continuation);

/** Whether the memory holds every return address of the copy, and not only the overlap's. */
bool cut_stack_is_all_shown(const struct cut_stack *cut, struct unwinder *unwinder, uint64_t start,
			    struct span memory);

/** Makes the whole chain. Returns false if it is too long, or contradicts the sample's. */
bool cut_stack_join(const struct cut_stack *cut, struct span outer, struct buffer *chain);

void cut_stack_deinit(struct cut_stack *cut);
