#include "resolve/unwind/rule.h"

const struct register_location *rule_location(const struct rule *rule, unsigned slot)
{
	for (unsigned i = 0; i < rule->count; i++)
		if (rule->saved[i].slot == slot)
			return &rule->saved[i];
	return NULL;
}

static bool is_plain(const struct register_location *location)
{
	return location && location->base == BASE_CFA && location->in_memory;
}

void rule_finish(struct rule *rule, const struct architecture *arch)
{
	rule->is_plain = !rule->is_signal_frame && !rule_location(rule, arch->sp);
	for (unsigned i = 0; i < rule->count; i++)
		rule->is_plain &= is_plain(&rule->saved[i]);

	const struct register_location *pc = rule_location(rule, arch->pc),
				       *fp = rule_location(rule, arch->fp);
	if (!is_plain(pc) || !is_plain(fp) ||
	    (uint64_t)fp->offset + arch->word_size != (uint64_t)pc->offset)
		return;
	// Where the record may be anywhere, CFI goes by sp even in code that keeps frame pointers.
	rule->keeps_record = rule->cfa.base == arch->fp
				     ? (uint64_t)rule->cfa.offset == -(uint64_t)fp->offset
				     : arch->link == LINK_RECORD_ANYWHERE;
}

static inline enum evaluation locate(const struct register_location *location,
				     const struct registers *registers,
				     const struct stack_copy *stack, const uint64_t *cfa,
				     uint64_t *result)
{
	if (location->base == BASE_EXPRESSION)
		return expression_evaluate(location->expression, registers, stack, cfa, result);
	if (location->base == BASE_CFA && cfa)
		*result = *cfa + location->offset;
	else if (registers_have(registers, location->base))
		*result = registers->values[location->base] + location->offset;
	else
		return UNEVALUABLE;
	return EVALUATED;
}

/**
 * A register saved below the stack pointer has been popped already: compilers do not note that in
 * an epilogue. It keeps its value.
 */
static inline void restore(struct registers *registers, unsigned slot,
			   const struct stack_copy *stack, uint64_t address)
{
	if (likely(stack_read(stack, address, &registers->values[slot])))
		registers->known |= BIT(slot);
	else if (address >= stack->start)
		registers->known &= ~BIT(slot);
}

enum evaluation rule_apply_at(const struct rule *rule, const struct architecture *arch,
			      const struct stack_copy *stack, uint64_t cfa,
			      struct registers *registers)
{
	struct registers caller = *registers;
	registers_set(&caller, arch->sp, cfa);
	caller.known &= ~BIT(arch->lr);
	for (const struct register_location *at = rule->saved; at < rule->saved + rule->count;
	     at++) {
		uint64_t value;
		enum evaluation status = locate(at, registers, stack, &cfa, &value);
		if (at->slot == arch->pc) {
			if (status)
				return status;
			if (at->in_memory && !stack_read(stack, value, &value))
				return OUTSIDE_COPY;
			registers_set(&caller, at->slot, value);
		} else if (status) {
			caller.known &= ~BIT(at->slot);
		} else if (at->in_memory) {
			restore(&caller, at->slot, stack, value);
		} else {
			registers_set(&caller, at->slot, value);
		}
	}
	*registers = caller;
	return EVALUATED;
}

enum evaluation rule_apply(const struct rule *rule, const struct architecture *arch,
			   const struct stack_copy *stack, struct registers *registers)
{
	uint64_t cfa;
	enum evaluation status = locate(&rule->cfa, registers, stack, NULL, &cfa);
	if (unlikely(status))
		return status;
	if (unlikely(!rule->is_plain))
		return rule_apply_at(rule, arch, stack, cfa, registers);

	if (!stack_read(stack, cfa + rule->saved[0].offset, &registers->values[arch->pc]))
		return OUTSIDE_COPY;
	for (unsigned i = 1; i < rule->count; i++)
		restore(registers, rule->saved[i].slot, stack, cfa + rule->saved[i].offset);
	registers_set(registers, arch->sp, cfa);
	registers->known &= ~BIT(arch->lr);
	return EVALUATED;
}
