#include "resolve/unwind/cut_stack.h"

enum {
	OVERLAP_FRACTION = 32, // of the bytes of the frames in the copy
};

static uint64_t sp_of(const struct walk *walk)
{
	return walk->registers.values[walk->arch->sp];
}

/** Takes a walk to where the copy ended, but in other memory. Returns the callers, or none. */
static struct span retrace(const struct cut_stack *cut, struct unwinder *unwinder,
			   struct stack_copy memory, struct walk *walk)
{
	struct span callers, none = { 0 };
	if (memory.start > sp_of(walk))
		return none;
	walk->stack = memory;
	walk->stack.bytes.size = MIN(memory.bytes.size, cut->copy_end - memory.start);
	return unwinder_walk(unwinder, walk, &callers) == CHAIN_COPY_ENDED ? callers : none;
}

/** Leaves `walk` at the end of the overlap, as `memory` has it. Returns false if it is empty. */
static bool cross_overlap(const struct cut_stack *cut, struct unwinder *unwinder,
			  struct stack_copy memory, struct walk *walk, struct overlap *overlap)
{
	*walk = cut->inner;
	struct span callers = retrace(cut, unwinder, memory, walk);
	if (!callers.size)
		return false;
	*overlap = (struct overlap){ hash_key_with(hash_key_of(callers.data, callers.size),
						   sp_of(walk)) };
	const struct registers *last = &walk->registers;
	for (unsigned slot = 0; slot < walk->arch->slot_count; slot++) {
		// One that has not changed may come from the sample, and not from this memory.
		if (slot == walk->arch->sp || slot == walk->arch->pc ||
		    !registers_have(last, slot) ||
		    registers_hold(&cut->inner.registers, slot, last->values[slot]))
			continue;
		overlap->saved_registers =
			hash_mix(overlap->saved_registers + slot, last->values[slot]) | 1;
	}
	return true;
}

/** The chain's kernel part, and the sampled frame with its marker. */
static size_t size_before_callers(struct span chain)
{
	struct cursor rest = cursor_of(chain.data, chain.size, false);
	while (rest.left && cursor_u64(&rest) != PERF_CONTEXT_USER)
		continue;
	return chain.size - rest.left + sizeof(uint64_t);
}

bool cut_stack_find(struct cut_stack *cut, struct unwinder *unwinder,
		    const struct address_space *space, const struct sample_fields *fields,
		    struct record *record)
{
	cut->known.size = 0;
	buffer_add_span(&cut->known, record->chain);
	record->chain = buffer_span(&cut->known);

	struct walk first;
	unwinder_start_walk(unwinder, &first, space, record->event, &fields->extras);
	cut->first = first;
	struct walk last = first;
	struct span callers;
	if (unwinder_walk(unwinder, &last, &callers) != CHAIN_COPY_ENDED || !callers.size)
		return false;
	cut->copied_size = size_before_callers(record->chain) + callers.size;
	cut->copy_end = first.stack.start + first.stack.bytes.size;
	size_t frames_size = sp_of(&last) - first.stack.start;
	if (cut->copied_size > cut->known.size || frames_size > first.stack.bytes.size)
		return false;

	for (size_t size = frames_size / OVERLAP_FRACTION + 1;; size *= 2) {
		cut->inner = first;
		cut->inner.stack.bytes.size = frames_size - MIN(size, frames_size);
		if (unwinder_walk(unwinder, &cut->inner, &callers) != CHAIN_COPY_ENDED)
			return false;
		struct walk end;
		if (cross_overlap(cut, unwinder, first.stack, &end, &cut->overlap))
			return sp_of(&end) == sp_of(&last) && walk_pc(&end) == walk_pc(&last);
		if (size >= frames_size)
			return false;
	}
}

bool cut_stack_continue(const struct cut_stack *cut, struct unwinder *unwinder, uint64_t start,
			struct span memory, struct continuation *continuation)
{
	struct stack_copy stack = { start, memory, cut->inner.stack.word_size };
	struct walk walk;
	struct overlap overlap;
	if (!cross_overlap(cut, unwinder, stack, &walk, &overlap) ||
	    overlap.frames.wide != cut->overlap.frames.wide)
		return false;
	walk.stack = stack;
	if (unwinder_walk(unwinder, &walk, &continuation->outer) != CHAIN_ROOT)
		return false;
	// A null return address also counts as a root, but overwritten frames are full of zeros.
	if (!walk_pc(&walk))
		return false;
	continuation->root_sp = sp_of(&walk);
	continuation->is_same_call =
		overlap.saved_registers && overlap.saved_registers == cut->overlap.saved_registers;
	return true;
}

bool cut_stack_is_all_shown(const struct cut_stack *cut, struct unwinder *unwinder, uint64_t start,
			    struct span memory)
{
	struct walk walk = cut->first;
	struct span callers = retrace(
		cut, unwinder, (struct stack_copy){ start, memory, walk.stack.word_size }, &walk);
	size_t at = size_before_callers(buffer_span(&cut->known));
	return callers.size && callers.size == cut->copied_size - at &&
	       !memcmp(callers.data, cut->known.data + at, callers.size);
}

bool cut_stack_join(const struct cut_stack *cut, struct span outer, struct buffer *chain)
{
	chain->size = 0;
	buffer_add(chain, cut->known.data, cut->copied_size);
	buffer_add_span(chain, outer);
	return chain->size <= MAX_CHAIN_WORDS * sizeof(uint64_t) &&
	       chain->size >= cut->known.size &&
	       !memcmp(chain->data, cut->known.data, cut->known.size);
}

void cut_stack_deinit(struct cut_stack *cut)
{
	buffer_deinit(&cut->known);
}
