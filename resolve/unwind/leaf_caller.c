#include "resolve/unwind/leaf_caller.h"

/** Whether the rule leaves the return address where the call put it, on a machine with an lr. */
static bool returns_by_link_register(const struct architecture *arch, const struct rule *rule)
{
	if (arch->lr == NO_SLOT || rule->kind == RULE_STUB)
		return arch->lr != NO_SLOT;
	return rule->count && rule->saved[0].base == arch->lr && !rule->saved[0].in_memory;
}

/** The return address, unless the frame pointer's record holds it or the copy does not. */
static uint64_t read_unrecorded_return(const struct walk *walk, const struct rule *rule)
{
	const struct architecture *arch = walk->arch;
	// A rule that goes by any other register is one of a frame that has its record.
	if (!rule->count || !rule->is_plain || (rule->cfa.base != arch->sp && !rule->is_stub))
		return 0;
	struct registers caller = walk->registers;
	if (rule_apply(rule, arch, &walk->stack, &caller))
		return 0;
	uint64_t record = caller.values[arch->sp] + rule->saved[0].offset - arch->word_size;
	return registers_hold(&walk->registers, arch->fp, record) ? 0 : caller.values[arch->pc];
}

static bool has_lent_record(const struct walk *walk, const struct rule *rule)
{
	const struct architecture *arch = walk->arch;
	uint64_t below = walk->registers.values[arch->sp] - walk->registers.values[arch->fp];
	// Two words, and with a link register the function's own saved frame pointer above them.
	return rule->is_go && below == (arch->lr == NO_SLOT ? 2U : 3U) * arch->word_size;
}

bool leaf_has_extra_record(struct walk *walk)
{
	const struct rule *rule = walk_rule(walk, walk_pc(walk), false);
	return rule->keeps_record && has_lent_record(walk, rule);
}

uint64_t skipped_leaf_caller(struct walk *walk, uint64_t next, bool may_be_at_probe)
{
	const struct architecture *arch = walk->arch;
	const struct rule *rule = walk_rule(walk, walk_pc(walk), false);
	if (has_lent_record(walk, rule))
		return 0;
	uint64_t caller = returns_by_link_register(arch, rule) ? walk->registers.values[arch->lr]
							       : read_unrecorded_return(walk, rule);
	caller &= walk->address_mask;
	// The same address twice is recursion, unless a kernel has added the caller itself, as
	// recent ones do at a uprobe, or a table lags behind the prologue. Only the frame pointer
	// shows that, and only for a return address that is read from the stack.
	bool may_repeat = !may_be_at_probe && arch->lr == NO_SLOT &&
			  registers_have(&walk->registers, arch->fp);
	return caller && (caller != next || may_repeat) && walk_may_return_to(walk, caller) ? caller
											    : 0;
}
