#include "resolve/unwind/cut_stack.h"

enum {
	OVERLAP_FRACTION = 32, // of the bytes of the frames in the copy
	LARGE_FRAME = 4096,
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

/** Without one, `inner` is still a frame of the copy. */
static bool find_overlap(struct cut_stack *cut, struct unwinder *unwinder)
{
	const struct stack_copy *copy = &cut->first.stack;
	size_t frames_size = MIN(sp_of(&cut->last) - copy->start, copy->bytes.size);
	for (size_t size = frames_size / OVERLAP_FRACTION + 1;; size *= 2) {
		cut->inner = cut->first;
		cut->inner.stack.bytes.size = frames_size - MIN(size, frames_size);
		struct span callers;
		if (unwinder_walk(unwinder, &cut->inner, &callers) != CHAIN_COPY_ENDED) {
			cut->inner = cut->last;
			return false;
		}
		struct walk end;
		if (cross_overlap(cut, unwinder, *copy, &end, &cut->overlap))
			return sp_of(&end) == sp_of(&cut->last) &&
			       walk_pc(&end) == walk_pc(&cut->last);
		if (size >= frames_size)
			return false;
	}
}

static uint64_t hash_large_frame(struct walk *walk)
{
	const struct rule *rule = walk_rule(walk, walk_pc(walk), !walk->interrupted);
	if (rule->kind != RULE_TABLE || !registers_have(&walk->registers, rule->cfa.base))
		return 0;
	uint64_t cfa = walk->registers.values[rule->cfa.base] + rule->cfa.offset;
	return cfa >= sp_of(walk) + LARGE_FRAME ? hash_mix(cfa, sp_of(walk)) | 1 : 0;
}

bool cut_stack_find(struct cut_stack *cut, struct unwinder *unwinder,
		    const struct address_space *space, const struct sample_fields *fields,
		    struct record *record)
{
	cut->known.size = 0;
	buffer_add_span(&cut->known, record->chain);
	record->chain = buffer_span(&cut->known);

	unwinder_start_walk(unwinder, &cut->first, space, record->event, &fields->extras);
	cut->last = cut->first;
	struct span callers;
	if (unwinder_walk(unwinder, &cut->last, &callers) != CHAIN_COPY_ENDED)
		return false;
	cut->copied_size = size_before_callers(record->chain) + callers.size;
	if (cut->copied_size > cut->known.size)
		return false;
	cut->copy_end = cut->first.stack.start + cut->first.stack.bytes.size;
	cut->large_frame = hash_large_frame(&cut->last);
	cut->has_overlap = find_overlap(cut, unwinder);
	return cut->has_overlap || cut->large_frame;
}

static bool walk_to_root(struct unwinder *unwinder, struct walk *walk, struct stack_copy memory,
			 struct continuation *continuation)
{
	walk->stack = memory;
	enum chain_end end = unwinder_walk(unwinder, walk, &continuation->outer);
	continuation->root_sp = sp_of(walk);
	continuation->is_same_call = false;
	// A null return address also counts as a root, but overwritten frames are full of zeros.
	return end == CHAIN_ROOT && walk_pc(walk);
}

bool cut_stack_continue(const struct cut_stack *cut, struct unwinder *unwinder, uint64_t start,
			struct span memory, struct continuation *continuation)
{
	struct stack_copy stack = { start, memory, cut->first.stack.word_size };
	struct walk walk;
	struct overlap overlap;
	if (!cut->has_overlap || !cross_overlap(cut, unwinder, stack, &walk, &overlap) ||
	    overlap.frames.wide != cut->overlap.frames.wide ||
	    !walk_to_root(unwinder, &walk, stack, continuation))
		return false;
	continuation->is_same_call =
		overlap.saved_registers && overlap.saved_registers == cut->overlap.saved_registers;
	return true;
}

bool cut_stack_continue_blindly(const struct cut_stack *cut, struct unwinder *unwinder,
				uint64_t start, struct span memory,
				struct continuation *continuation)
{
	struct walk walk = cut->last;
	struct stack_copy stack = { start, memory, walk.stack.word_size };
	return start <= sp_of(&walk) && walk_to_root(unwinder, &walk, stack, continuation);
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
