#include "resolve/unwind/expression.h"

#include <dwarf.h>

enum {
	MAX_DEPTH = 32,
	MAX_STEPS = 256,
	BRANCH_SIZE = 3
};

/** Failure is sticky, as in a cursor. */
struct machine {
	const struct registers *registers;
	const struct stack_copy *memory;
	const uint64_t *cfa;
	uint64_t values[MAX_DEPTH];
	size_t depth;
	enum evaluation status;
};

static uint64_t fail(struct machine *m, enum evaluation status)
{
	m->status = m->status ?: status;
	return 0;
}

static void push(struct machine *m, uint64_t value)
{
	if (m->depth == MAX_DEPTH)
		fail(m, UNEVALUABLE);
	else
		m->values[m->depth++] = m->memory->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t pop(struct machine *m)
{
	return m->depth ? m->values[--m->depth] : fail(m, UNEVALUABLE);
}

static uint64_t peek(struct machine *m, uint64_t below)
{
	return below < m->depth ? m->values[m->depth - 1 - below] : fail(m, UNEVALUABLE);
}

static int64_t as_signed(const struct machine *m, uint64_t value)
{
	return m->memory->word_size == 4 ? (int32_t)value : (int64_t)value;
}

static uint64_t read_register(struct machine *m, uint64_t slot)
{
	return registers_have(m->registers, slot) ? m->registers->values[slot]
						  : fail(m, UNEVALUABLE);
}

static uint64_t read_memory(struct machine *m, uint64_t address, uint64_t size)
{
	uint64_t word;
	if (!stack_read(m->memory, address, &word))
		return fail(m, OUTSIDE_COPY);
	return size < 8 ? word & (BIT(8 * size) - 1) : word;
}

static uint64_t combine(struct machine *m, uint8_t atom, uint64_t a, uint64_t b)
{
	int64_t left = as_signed(m, a), right = as_signed(m, b);
	switch (atom) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		return right == -1 ? -a : right ? (uint64_t)(left / right) : fail(m, UNEVALUABLE);
	case DW_OP_mod:
		return b ? a % b : fail(m, UNEVALUABLE);
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return left >> MIN(b, 63);
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return left < right;
	case DW_OP_le:
		return left <= right;
	case DW_OP_gt:
		return left > right;
	case DW_OP_ge:
		return left >= right;
	default:
		return fail(m, UNEVALUABLE);
	}
}

/** Carries out an operation that leaves one result, and returns that. */
static uint64_t compute(struct machine *m, const Dwarf_Op *op)
{
	uint64_t top;
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->number;
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(m, op->atom - DW_OP_breg0) + op->number;
	case DW_OP_bregx:
		return read_register(m, op->number) + op->number2;
	case DW_OP_call_frame_cfa:
		return m->cfa ? *m->cfa : fail(m, UNEVALUABLE);
	case DW_OP_dup:
		return peek(m, 0);
	case DW_OP_over:
		return peek(m, 1);
	case DW_OP_pick:
		return peek(m, op->number);
	case DW_OP_deref:
		return read_memory(m, pop(m), 8);
	case DW_OP_deref_size:
		return read_memory(m, pop(m), op->number);
	case DW_OP_plus_uconst:
		return pop(m) + op->number;
	case DW_OP_neg:
		return -pop(m);
	case DW_OP_not:
		return ~pop(m);
	case DW_OP_abs:
		top = pop(m);
		return as_signed(m, top) < 0 ? -top : top;
	default:
		top = pop(m);
		return combine(m, op->atom, pop(m), top);
	}
}

/** Moves the top value down past `places` others. */
static void sink(struct machine *m, size_t places)
{
	if (m->depth <= places) {
		fail(m, UNEVALUABLE);
		return;
	}
	uint64_t *lowest = &m->values[m->depth - 1 - places], top = lowest[places];
	memmove(lowest + 1, lowest, places * sizeof(*lowest));
	*lowest = top;
}

/** The index at which a branch lands. One that leaves the expression ends it. */
static size_t branch_target(const struct dwarf_expression *expression, const Dwarf_Op *branch)
{
	uint64_t offset = branch->offset + BRANCH_SIZE + (int16_t)branch->number;
	for (size_t i = 0; i < expression->count; i++)
		if (expression->ops[i].offset == offset &&
		    expression->ops[i].atom != DW_OP_call_frame_cfa)
			return i;
	return expression->count;
}

enum evaluation expression_evaluate(const struct dwarf_expression *expression,
				    const struct registers *registers,
				    const struct stack_copy *stack, const uint64_t *cfa,
				    uint64_t *result)
{
	struct machine m = { registers, stack, cfa };
	for (size_t next = 0, steps = 0; next < expression->count && !m.status; steps++) {
		const Dwarf_Op *op = &expression->ops[next++];
		if (steps == MAX_STEPS || expression->count > MAX_STEPS)
			return UNEVALUABLE;
		switch (op->atom) {
		case DW_OP_nop:
			break;
		case DW_OP_drop:
			pop(&m);
			break;
		case DW_OP_swap:
		case DW_OP_rot:
			sink(&m, op->atom == DW_OP_swap ? 1 : 2);
			break;
		case DW_OP_skip:
		case DW_OP_bra:
			if (op->atom == DW_OP_skip || pop(&m))
				next = branch_target(expression, op);
			break;
		default:
			push(&m, compute(&m, op));
		}
	}
	*result = pop(&m);
	return m.status;
}
