#include "resolve/unwind/table_step.h"

#include <dwarf.h>

enum {
	MAX_SEARCHED_SIZE = 4096, // such a frame, with the gap that aligns it
};

/**
 * OpenSSL's hashes keep their old stack pointer below the present one, which no sample holds. They
 * have copies in their frames, though. The first that leads to a return address is taken.
 */
static bool step_despite_red_zone(struct walk *walk, const struct rule *rule)
{
	const struct architecture *arch = walk->arch;
	if (rule->cfa.base != BASE_EXPRESSION || rule->cfa.expression->count != 3)
		return false;
	const Dwarf_Op *ops = rule->cfa.expression->ops;
	if (ops[0].atom != DW_OP_breg0 + arch->sp || (int64_t)ops[0].number >= 0 ||
	    ops[1].atom != DW_OP_deref || ops[2].atom != DW_OP_plus_uconst)
		return false;

	uint64_t sp = walk->registers.values[arch->sp], word;
	for (uint64_t at = sp; at - sp < MAX_SEARCHED_SIZE && stack_read(&walk->stack, at, &word);
	     at += arch->word_size) {
		if (word - at > MAX_SEARCHED_SIZE)
			continue;
		struct registers caller = walk->registers;
		if (!rule_apply_at(rule, arch, &walk->stack, word + ops[2].number, &caller) &&
		    walk_may_return_to(walk, caller.values[arch->pc])) {
			walk->registers = caller;
			return walk->guessed = true;
		}
	}
	return false;
}

/** If the frame that was just left had set the frame pointer, its record holds the caller's. */
static void restore_unlisted_fp(struct walk *walk)
{
	const struct architecture *arch = walk->arch;
	uint64_t sp = walk->registers.values[arch->sp], *fp = &walk->registers.values[arch->fp];
	uint64_t record_size = 2 * arch->word_size;
	if (registers_hold(&walk->registers, arch->fp, sp - record_size) &&
	    stack_read(&walk->stack, *fp, fp))
		return;
	// The record that Go makes around a call of duffzero is below the copy, and in a made-up
	// sample there is no frame pointer. The caller's own record ends its frame.
	if (registers_have(&walk->registers, arch->fp) &&
	    walk->stack.start - *fp - 1 >= record_size)
		return;
	const struct rule *caller = walk_rule(walk, walk_pc(walk), false);
	if (!caller->is_go || !caller->keeps_record)
		return;
	walk->word_below_copy = sp + caller->cfa.offset - record_size;
	registers_set(&walk->registers, arch->fp, walk->word_below_copy);
}

/** The same where the record is just below the frame, whose stack pointer was `sp`. */
static void restore_fp_from_below(struct walk *walk, uint64_t sp)
{
	const struct architecture *arch = walk->arch;
	uint64_t caller_sp = walk->registers.values[arch->sp], fp = caller_sp - arch->word_size;
	if (caller_sp == sp)
		return;
	if (!walk->interrupted)
		stack_read(&walk->stack, sp - arch->word_size, &fp);
	if (sp == walk->stack.start)
		walk->word_below_copy = fp;
	registers_set(&walk->registers, arch->fp, fp);
}

enum chain_end step_by_table(struct walk *walk, const struct rule *rule)
{
	const struct architecture *arch = walk->arch;
	uint64_t *values = walk->registers.values, sp = values[arch->sp], pc = values[arch->pc];

	enum evaluation status = rule_apply(rule, arch, &walk->stack, &walk->registers);
	if (unlikely(status) && !step_despite_red_zone(walk, rule))
		return status == OUTSIDE_COPY ? CHAIN_COPY_ENDED : CHAIN_BAD_RULE;
	if (unlikely(rule->is_go) && arch->link == LINK_RECORD_ON_TOP)
		restore_unlisted_fp(walk);
	else if (unlikely(rule->is_go))
		restore_fp_from_below(walk, sp);
	values[arch->pc] &= walk->address_mask;

	// A null return address ends a stack by convention. But hand-written code often has rules
	// that ignore its pushes, and then a zero is only data.
	if (unlikely(!values[arch->pc]))
		return walk->interrupted && arch->lr == NO_SLOT ? CHAIN_BAD_RULE : CHAIN_ROOT;
	if (likely(values[arch->sp] > sp) || rule->is_signal_frame)
		return STEPPED;
	bool stays = walk->interrupted && values[arch->sp] == sp && values[arch->pc] != pc;
	return stays ? STEPPED : CHAIN_BAD_RULE;
}
