/*
 * A function that keeps a frame pointer saves a frame record, its caller's frame pointer and its
 * own return address, and points the frame pointer at that. So a step is two loads, but only while
 * the record stands. On x86-64, with `main` having called `parse`, and `parse` calling `scan`:
 *
 *     scan:  push %rbp          (1)       0x7f58  return to main    } parse's
 *            mov  %rsp, %rbp    (2)       0x7f50  main's fp         } record
 *            ...                (3)               parse's locals
 *            pop  %rbp                    0x7f28  return to parse   } scan's
 *            ret                (1)       0x7f20  0x7f50            } record
 *
 *     About to run   sp        fp        The return to parse is   Found by
 *     (1)            0x7f28    0x7f50    at sp                    is_frameless
 *     (2)            0x7f20    0x7f50    at sp + 8                has_just_pushed_fp
 *     (3)            lower     0x7f20    at fp + 8                read_record
 *
 * Take a sample at (1). The record at fp is sound, but it is parse's, and following it would give
 * main > scan. So the word at sp is tried first. It is in mapped code and follows a call, yet an
 * old call could have left such a word in a local. What settles it is that the instruction is a
 * `push %rbp` or a `ret`, or else that the call went to just below the program counter. The step
 * gives pc = the return to parse and sp = 0x7f30, and leaves fp at 0x7f50. From there on each
 * frame has made a call, and so is at (3). With a link register, that stands for the word at sp.
 *
 * In order, a step tries:
 *
 * 1. Whether the code is where a thread or a goroutine starts, which ends the walk.
 * 2. A rule that was inferred from the function's epilogue. In generated code, only if that shows
 *    the function to have no record.
 * 3. In the sampled frame only: a linker's stub, then (2), then (1).
 * 4. The record, unless the call before its return address shows it to be an outer function's.
 * 5. The first few words of the stack. That is a guess, and is undone unless a root is reached.
 */
#include "resolve/unwind/frame_pointers.h"

enum {
	MAX_FRAME_SIZE = 1 << 20, // a frame pointer further up is some other value
	MAX_LEAF_SIZE = 4096,	  // of a function that builds no frame
	MAX_LEAF_PUSHES = 8,
	MAX_STUB_PUSHES = 2, // the words that lazy binding puts above the return address
};

static bool is_in_file(const struct walk *walk, uint64_t address)
{
	const struct mapping *mapping = address_space_find(walk->space, address);
	return mapping && binary_has_offsets(mapping->binary);
}

static enum frame_state frame_state_at(const struct walk *walk, uint64_t address)
{
	struct code_window code;
	return walk->arch->frame_state_at && walk_read_code(walk, address, &code)
		       ? walk->arch->frame_state_at(&code, &walk->registers)
		       : FRAME_UNKNOWN;
}

bool is_synthetic_root(struct walk *walk, uint64_t address)
{
	return walk_rule(walk, address, true)->kind == RULE_ROOT ||
	       frame_state_at(walk, address) == FRAME_OUTERMOST;
}

static bool is_outermost(const struct walk *walk)
{
	return is_in_file(walk, walk_pc(walk)) &&
	       frame_state_at(walk, walk_pc(walk)) == FRAME_OUTERMOST;
}

/** Go ends a chain with a null, or in a function that only calls and returns, with no frame. */
static bool is_outermost_in_go(const struct walk *walk)
{
	return !walk->interrupted && (registers_hold(&walk->registers, walk->arch->fp, 0) ||
				      frame_state_at(walk, walk_pc(walk)) == FRAME_NONE);
}

/** The target of the direct call that returns to the address, or 0. */
static uint64_t callee_of(const struct walk *walk, uint64_t address)
{
	struct code_window code;
	if (!walk->arch->call_before || !walk_read_code(walk, address, &code))
		return 0;
	struct call_instruction call = walk->arch->call_before(&code);
	return call.kind == CALL_DIRECT ? address + call.distance : 0;
}

bool calls_code_at(const struct walk *walk, uint64_t return_address, uint64_t pc)
{
	uint64_t callee = callee_of(walk, return_address);
	return callee && pc - callee < MAX_LEAF_SIZE && return_address - callee > pc - callee;
}

bool can_return_to(struct walk *walk, uint64_t pc, uint64_t address)
{
	const struct rule *rule = walk_rule(walk, address, true);
	if (rule->is_synthetic)
		return is_synthetic_root(walk, address);
	if (rule->kind != RULE_TABLE || rule->is_signal_frame)
		return rule->kind != RULE_UNMAPPED;
	// If the call went to a function that has a table and the code at `pc` has none, the record
	// is that function's: the code never touched the frame pointer, and callers would be lost.
	// Generated code is exempt, since it is often entered by a jump.
	if (!is_in_file(walk, pc) || walk_rule(walk, pc, true)->kind == RULE_TABLE)
		return true;
	const struct rule *callee = walk_rule(walk, callee_of(walk, address), false);
	// Go has a table only for sampled frames, so there the two may be one function.
	return callee->kind != RULE_TABLE || callee->is_stub || callee->is_go;
}

/** A caller's registers, as far as a step without a table can tell. */
struct caller {
	uint64_t pc, sp, fp;
};

static enum chain_end read_record(struct walk *walk, struct caller *caller)
{
	const struct architecture *arch = walk->arch;
	const struct registers *registers = &walk->registers;
	const struct stack_copy *stack = &walk->stack;
	uint64_t word = arch->word_size, sp = registers->values[arch->sp];
	bool in_copy;
	if (arch->link == LINK_BACK_CHAIN) {
		in_copy = stack_read(stack, sp, &caller->sp);
		if (in_copy && caller->sp <= sp)
			return caller->sp ? CHAIN_NO_RULE : CHAIN_ROOT;
		in_copy = in_copy && stack_read(stack, caller->sp + 2 * word, &caller->pc);
	} else {
		if (!registers_have(registers, arch->fp))
			return CHAIN_NO_RULE;
		uint64_t fp = registers->values[arch->fp];
		if (fp % word || fp - sp > MAX_FRAME_SIZE)
			return CHAIN_NO_RULE;
		caller->sp = fp + 2 * word;
		in_copy = stack_read(stack, fp, &caller->fp) &&
			  stack_read(stack, fp + word, &caller->pc);
	}
	if (!in_copy)
		return CHAIN_COPY_ENDED;
	caller->pc &= walk->address_mask;
	return can_return_to(walk, walk_pc(walk), caller->pc) ? STEPPED : CHAIN_NO_RULE;
}

static enum chain_end leave_by_record(struct walk *walk, struct caller caller)
{
	const struct architecture *arch = walk->arch;
	// Where the record need not end its frame, the caller's own record shows where it stands.
	const struct rule *rule = walk_rule(walk, caller.pc, true);
	if (arch->link == LINK_RECORD_ANYWHERE && rule->keeps_record && rule->cfa.base == arch->sp)
		caller.sp = caller.fp + arch->word_size - rule->saved[0].offset - rule->cfa.offset;

	walk->registers.known = 0;
	registers_set(&walk->registers, arch->pc, caller.pc);
	registers_set(&walk->registers, arch->sp, caller.sp);
	if (arch->fp != NO_SLOT)
		registers_set(&walk->registers, arch->fp, caller.fp);
	return STEPPED;
}

/** The caller of a function that has built no frame, beyond `pushed` words. */
static bool read_entry_state(struct walk *walk, unsigned pushed, struct caller *caller)
{
	const struct architecture *arch = walk->arch;
	caller->sp = walk->registers.values[arch->sp];
	if (arch->lr != NO_SLOT) {
		caller->pc = walk->registers.values[arch->lr] & walk->address_mask;
		return registers_have(&walk->registers, arch->lr) &&
		       walk_may_return_to(walk, caller->pc);
	}
	caller->sp += (pushed + 1) * arch->word_size;
	return stack_read(&walk->stack, caller->sp - arch->word_size, &caller->pc) &&
	       walk_may_return_to(walk, caller->pc);
}

static enum chain_end leave_frameless(struct walk *walk, struct caller caller)
{
	registers_set(&walk->registers, walk->arch->pc, caller.pc);
	registers_set(&walk->registers, walk->arch->sp, caller.sp);
	walk->registers.known &= ~BIT(walk->arch->lr);
	return STEPPED;
}

/** Takes the first word that can be a return address, beyond at most `max_pushed` others. */
static bool find_entry_state(struct walk *walk, unsigned max_pushed, struct caller *caller)
{
	for (unsigned pushed = 0; pushed <= max_pushed; pushed++)
		if (read_entry_state(walk, pushed, caller))
			return true;
	return false;
}

/** The stack shows this even where the code cannot be read: the top word is the frame pointer. */
static bool has_just_pushed_fp(struct walk *walk, struct caller *caller)
{
	const struct architecture *arch = walk->arch;
	const struct registers *registers = &walk->registers;
	uint64_t top;
	struct code_window code;
	return arch->link == LINK_RECORD_ON_TOP &&
	       stack_read(&walk->stack, registers->values[arch->sp], &top) &&
	       registers_hold(registers, arch->fp, top) && read_entry_state(walk, 1, caller) &&
	       (!walk_read_code(walk, walk_pc(walk), &code) ||
		arch->frame_state_at(&code, registers) == FRAME_PUSHED_FP);
}

/** Whether a word that looks like the return address is that, and not one left by an old call. */
static bool is_frameless(const struct walk *walk, uint64_t return_address)
{
	uint64_t pc = walk_pc(walk);
	return frame_state_at(walk, pc) == FRAME_NONE || calls_code_at(walk, return_address, pc);
}

/** Interrupted code may be in its prologue or its epilogue, or may never build a frame. */
static enum chain_end step_from_interrupted(struct walk *walk)
{
	struct caller entered, recorded = { 0 };
	if (has_just_pushed_fp(walk, &entered))
		return leave_frameless(walk, entered);
	enum chain_end end = read_record(walk, &recorded);
	// A link register keeps its value after it has been saved in the record.
	if (read_entry_state(walk, 0, &entered) &&
	    !(walk->arch->lr != NO_SLOT && end == STEPPED && recorded.pc == entered.pc) &&
	    is_frameless(walk, entered.pc))
		return leave_frameless(walk, entered);
	// Hand-written routines push a few registers and set no frame pointer.
	if (end == CHAIN_NO_RULE &&
	    find_entry_state(walk, is_in_file(walk, walk_pc(walk)) ? MAX_LEAF_PUSHES : 1,
			     &entered) &&
	    is_in_file(walk, entered.pc)) {
		walk->guessed = true;
		return leave_frameless(walk, entered);
	}
	return end ?: leave_by_record(walk, recorded);
}

enum chain_end step_by_inference(struct walk *walk, const struct rule *rule)
{
	struct registers caller = walk->registers;
	unsigned sp = walk->arch->sp;
	enum evaluation status = rule_apply(rule, walk->arch, &walk->stack, &caller);
	// A stack pointer that comes from elsewhere may be another coroutine's. A record is not.
	bool may_switch = status && rule->cfa.base != sp && rule_saves_fp_on_top(rule, walk->arch);
	if (status)
		return status == OUTSIDE_COPY && !may_switch ? CHAIN_COPY_ENDED : CHAIN_NO_RULE;
	if (caller.values[sp] <= walk->registers.values[sp])
		return CHAIN_NO_RULE;
	if (!walk_may_return_to(walk, caller.values[walk->arch->pc]) &&
	    !is_synthetic_root(walk, caller.values[walk->arch->pc]))
		return CHAIN_NO_RULE;
	walk->registers = caller;
	return STEPPED;
}

static bool follows_call(const struct walk *walk, uint64_t address)
{
	struct code_window code;
	return walk_read_code(walk, address, &code) && walk->arch->call_before(&code).kind;
}

/** .NET sets no frame pointer in small functions. The record is then that of a caller. */
static bool step_from_generated_frameless(struct walk *walk)
{
	const struct architecture *arch = walk->arch;
	union rule_draft draft;
	if (arch != &x86_64_architecture ||
	    !rule_cache_draft_frameless(walk->rules, walk->space, walk_pc(walk), !walk->interrupted,
					&draft.rule))
		return false;
	struct walk next = *walk;
	if (step_by_inference(&next, &draft.rule) != STEPPED || !follows_call(walk, walk_pc(&next)))
		return false;
	// A frame that holds the record is not one of such a function.
	uint64_t sp = walk->registers.values[arch->sp];
	if (registers_have(&walk->registers, arch->fp) &&
	    walk->registers.values[arch->fp] - sp < (uint64_t)draft.rule.cfa.offset)
		return false;
	*walk = next;
	return true;
}

/** The function that a thread's first code calls never returns, and so has no epilogue to read. */
static enum chain_end step_to_outermost(struct walk *walk)
{
	struct caller caller;
	if (!is_in_file(walk, walk_pc(walk)) || !find_entry_state(walk, MAX_LEAF_PUSHES, &caller))
		return CHAIN_NO_RULE;
	struct walk next = *walk;
	leave_frameless(&next, caller);
	registers_set(&next.registers, walk->arch->fp, 0);
	if (!is_outermost(&next))
		return CHAIN_NO_RULE;
	*walk = next;
	return STEPPED;
}

/** Python's -X perf puts generated code around each call that only aligns the stack. */
static bool step_from_trampoline(struct walk *walk)
{
	struct caller caller;
	if (is_in_file(walk, walk_pc(walk)) || !read_entry_state(walk, 1, &caller) ||
	    !is_in_file(walk, caller.pc))
		return false;
	walk->guessed |= frame_state_at(walk, walk_pc(walk)) != FRAME_ONE_WORD;
	leave_frameless(walk, caller);
	return true;
}

enum chain_end step_without_table(struct walk *walk, const struct rule *rule)
{
	if (is_outermost(walk) || (rule->is_go && is_outermost_in_go(walk)))
		return CHAIN_ROOT;
	enum chain_end end = rule->count ? step_by_inference(walk, rule) : CHAIN_NO_RULE;
	if (end != CHAIN_NO_RULE)
		return end;
	if (!rule->is_go && step_from_generated_frameless(walk))
		return STEPPED;

	struct caller caller = { 0 };
	if (walk->interrupted && rule->kind == RULE_STUB)
		return find_entry_state(walk, MAX_STUB_PUSHES, &caller)
			       ? leave_frameless(walk, caller)
			       : CHAIN_NO_RULE;
	// Where Go has moved the stack pointer, a link register gives no frame to go on from.
	if (walk->interrupted && !(rule->is_go && walk->arch->lr != NO_SLOT))
		return step_from_interrupted(walk);
	end = read_record(walk, &caller);
	if (end == STEPPED || walk->arch->link != LINK_RECORD_ON_TOP)
		return end ?: leave_by_record(walk, caller);
	if (step_from_trampoline(walk))
		return STEPPED;
	return end == CHAIN_NO_RULE ? step_to_outermost(walk) : end;
}
