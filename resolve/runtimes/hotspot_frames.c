/*
 * Compiled code uses fp as any other register, and has a frame of a fixed size. The interpreter's
 * frames grow, and are found by fp. It extends its caller's frame for its own locals, and so keeps
 * the sp that the caller had. Stubs do as they like.
 *
 *          compiled                         interpreted
 *     | return address |               | return address |
 *     | caller's fp    |         fp -> | caller's fp    |
 *     | ...            |               | caller's sp    |  -1
 *     | ...            | <- sp         | Method *       |  -3
 *                                      | bytecode *     |  -8, or -9 on arm64
 */
#include "resolve/runtimes/hotspot_frames.h"

#include "resolve/runtimes/hotspot_prologues.h"

enum {
	WORD = sizeof(uint64_t),
	RECORD = 2 * WORD,
	SENDER_SP_SLOT = 1 * WORD,
	METHOD_SLOT = 3 * WORD,
	LARGEST_LOCALS = 1 << 16,
	LARGEST_STACK = 8 << 20,
	MOST_PUSHED = 64 * WORD, // by code that saves registers around a call
	PROVING_STEPS = 3,	 // that must follow from a guess
};

/** The interpreter's use of registers and of its frame. */
struct convention {
	uint8_t method, bytecode, sender_sp;
	uint8_t return_address; // while it makes room for locals
	uint8_t bytecode_slot;
};

struct frame {
	uint64_t pc, sp, fp; // fp is 0 if it is not known
};

struct stepper {
	struct hotspot_code *code;
	struct walk *walk;
	struct convention convention;
	bool copy_ended; // a word that was wanted lay beyond it
};

static struct convention convention_of(const struct hotspot_code *code)
{
	if (code->arch == &aarch64_architecture)
		return (struct convention){ 12, 22, code->methods->layout->version->arm64_sender_sp,
					    30, 9 * WORD };
	return (struct convention){ 3, 13, 13, 0, 8 * WORD }; // rbx, r13, r13, rax
}

/** Whether a call leaves its return address on the stack, and not in a link register. */
static bool calls_push(const struct stepper *s)
{
	return s->walk->arch->lr == NO_SLOT;
}

static uint64_t register_value(const struct stepper *s, unsigned slot)
{
	return registers_have(&s->walk->registers, slot) ? s->walk->registers.values[slot] : 0;
}

/** 0 if it is not in the copy. */
static uint64_t stack_word(struct stepper *s, uint64_t address)
{
	uint64_t word = 0;
	if (!stack_read(&s->walk->stack, address, &word))
		s->copy_ended |=
			address >= s->walk->stack.start &&
			address - s->walk->stack.start < s->walk->stack.bytes.size + LARGEST_STACK;
	return word;
}

static struct frame caller_by_shape(struct stepper *s, struct frame frame, struct frame_shape shape)
{
	uint64_t sp = frame.sp + shape.size;
	uint64_t pc = shape.has_record || calls_push(s) ? stack_word(s, sp - WORD)
							: register_value(s, s->walk->arch->lr);
	return (struct frame){ pc & s->walk->address_mask, sp,
			       shape.has_record ? stack_word(s, sp - RECORD) : frame.fp };
}

static struct frame caller_by_fp(struct stepper *s, struct frame frame)
{
	if (frame.fp < frame.sp || frame.fp % WORD)
		return (struct frame){ 0 };
	return caller_by_shape(s, frame,
			       (struct frame_shape){ frame.fp + RECORD - frame.sp, true });
}

static struct frame caller_of_interpreted(struct stepper *s, struct frame frame)
{
	struct frame caller = caller_by_fp(s, frame);
	uint64_t sp = caller.pc ? stack_word(s, frame.fp - SENDER_SP_SLOT) : 0;
	// On arm64 an interpreted caller's sp leaves room for operands, which its callee may use.
	if (!calls_push(s) && sp < frame.fp && frame.fp - sp <= LARGEST_LOCALS)
		return caller;
	// A continuation's frames may overlap their callers by a record.
	return sp >= frame.fp && sp > frame.sp ? (struct frame){ caller.pc, sp, caller.fp }
					       : (struct frame){ 0 };
}

/** The caller of a frame that has made a call, by the rule for its kind of code. */
static struct frame usual_caller(struct stepper *s, const struct hotspot_blob *blob,
				 struct frame frame)
{
	if (blob->kind == BLOB_INTERPRETER)
		return caller_of_interpreted(s, frame);
	if (blob->frame_size)
		return caller_by_shape(s, frame, (struct frame_shape){ blob->frame_size, true });
	return caller_by_fp(s, frame);
}

/** A frame whose code was found invalid returns to a handler, and keeps its true address. */
static uint64_t original_pc(struct stepper *s, const struct hotspot_blob *blob, struct frame frame)
{
	if (frame.pc != blob->deopt_handlers[0] && frame.pc != blob->deopt_handlers[1])
		return frame.pc;
	uint64_t pc = stack_word(s, frame.sp + blob->original_pc) & s->walk->address_mask;
	return blob->code <= pc && pc < blob->end ? pc : frame.pc;
}

/** Whether code in `callee` can return to the frame, and that many more steps follow from it. */
static bool is_caller(struct stepper *s, const struct hotspot_blob *callee, struct frame frame,
		      unsigned steps)
{
	if (!frame.pc)
		return false;
	if (!hotspot_code_contains(s->code, frame.pc))
		return callee->kind == BLOB_STUB && walk_may_return_to(s->walk, frame.pc);
	const struct hotspot_blob *blob = hotspot_blob_at(s->code, frame.pc);
	if (!blob)
		return !steps;
	if (blob->kind == BLOB_INTERPRETER && frame.fp < frame.sp)
		return false;
	if (blob->kind == BLOB_METHOD) {
		uint64_t pc = original_pc(s, blob, frame);
		if (pc == frame.pc && pc != blob->deopt_handlers[0] &&
		    !hotspot_site_at(s->code, blob, pc).may_return_to)
			return false;
	}
	if (!steps)
		return true;
	struct stepper ahead = *s;
	ahead.copy_ended = false;
	struct frame next = usual_caller(&ahead, blob, frame);
	return ahead.copy_ended ? steps < PROVING_STEPS : is_caller(s, blob, next, steps - 1);
}

/** For code that is not where its frame size says, or has none. */
static struct frame guess_caller(struct stepper s, const struct hotspot_blob *blob,
				 struct frame frame)
{
	const struct frame none = { 0 };
	struct frame caller = none;
	uint64_t call_size = calls_push(&s) ? WORD : 0;
	if (s.walk->interrupted || call_size)
		caller = caller_by_shape(&s, frame, (struct frame_shape){ call_size });
	if (is_caller(&s, blob, caller, PROVING_STEPS))
		return caller;
	// A record that is beyond the return address of a compiled frame is not this code's.
	for (uint64_t size = MAX(blob->frame_size, RECORD); size <= blob->frame_size + MOST_PUSHED;
	     size += WORD) {
		bool has_record =
			blob->frame_size || !call_size || frame.sp + size == frame.fp + RECORD;
		caller = caller_by_shape(&s, frame, (struct frame_shape){ size, has_record });
		if (is_caller(&s, blob, caller, PROVING_STEPS))
			return caller;
	}
	caller = blob->kind == BLOB_STUB ? caller_by_fp(&s, frame) : none;
	return is_caller(&s, blob, caller, PROVING_STEPS) ? caller : none;
}

static struct frame step_compiled(struct stepper *s, const struct hotspot_blob *blob,
				  struct frame frame, uint64_t *word)
{
	// A PcDesc is of the instructions that end at it, and a sample is of one that starts there.
	bool is_sampled =
		s->walk->interrupted && blob->kind == BLOB_METHOD && frame.pc + 1 < blob->end;
	struct hotspot_site site = hotspot_site_at(
		s->code, blob, is_sampled ? frame.pc + 1 : original_pc(s, blob, frame));
	struct frame caller = { 0 };
	struct code_window code;
	if (frame.pc == s->code->call_stub_return)
		caller = caller_by_fp(s, frame);
	else if (blob->frame_size && s->walk->interrupted &&
		 hotspot_read_code(s->code, blob, frame.pc, &code))
		caller = caller_by_shape(s, frame,
					 hotspot_frame_shape(s->walk->arch, blob, frame.pc, &code));
	else if (blob->frame_size || !s->walk->interrupted)
		caller = usual_caller(s, blob, frame);
	bool is_sure = blob->kind == BLOB_METHOD || frame.pc == s->code->call_stub_return;
	if (!s->copy_ended && !is_caller(s, blob, caller, is_sure ? 0 : 1)) {
		struct frame guess = guess_caller(*s, blob, frame);
		caller = guess.pc || !is_caller(s, blob, caller, 0) ? guess : caller;
	}
	// A frame that does not fit the code may be of code that was there before.
	if (caller.pc || s->copy_ended || blob->kind == BLOB_STUB)
		*word = site.word;
	return caller;
}

/** The interpreter is entered with the method and the caller's sp in registers. */
static bool step_method_entry(struct stepper *s, const struct hotspot_blob *blob,
			      struct frame frame, struct frame *caller)
{
	uint64_t sp = register_value(s, s->convention.sender_sp);
	uint64_t spare = calls_push(s) ? 0 : LARGEST_LOCALS; // see caller_of_interpreted()
	if (sp + spare - frame.sp > spare + LARGEST_LOCALS ||
	    !hotspot_is_method_entry(s->code, frame.pc))
		return false;
	uint64_t top = calls_push(s) ? stack_word(s, frame.sp) : 0;
	bool has_record = frame.fp < sp || stack_word(s, frame.fp - SENDER_SP_SLOT) == sp;
	const struct frame candidates[] = {
		has_record ? caller_by_fp(s, frame) : (struct frame){ 0 },
		{ top, .fp = frame.fp },
		{ register_value(s, s->convention.return_address) & s->walk->address_mask,
		  .fp = frame.fp },
		caller_by_shape(s, frame, (struct frame_shape){ RECORD, true }),
	};
	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		*caller = (struct frame){ candidates[i].pc, MAX(sp, frame.sp), candidates[i].fp };
		if (is_caller(s, blob, *caller, PROVING_STEPS))
			return true;
	}
	return false;
}

static struct frame step_interpreted(struct stepper *s, const struct hotspot_blob *blob,
				     struct frame frame, uint64_t *word)
{
	struct hotspot_methods *methods = s->code->methods;
	bool is_leaf = s->walk->interrupted;
	struct frame caller;
	bool is_entering = is_leaf && step_method_entry(s, blob, frame, &caller);
	if (!is_entering) {
		s->copy_ended = false;
		caller = caller_of_interpreted(s, frame);
		if (!s->copy_ended && !is_caller(s, blob, caller, 0))
			return (struct frame){ 0 };
	}
	const struct hotspot_method *method =
		hotspot_method_at(methods, is_entering || frame.fp - METHOD_SLOT < frame.sp
						   ? register_value(s, s->convention.method)
						   : stack_word(s, frame.fp - METHOD_SLOT));
	if (!method)
		return caller;
	// The frame's pointer into the bytecode shows that the method is still the same.
	uint64_t slot = frame.fp - s->convention.bytecode_slot;
	uint64_t index = register_value(s, s->convention.bytecode) - method->code;
	if (!is_leaf || index >= method->code_size)
		index = stack_word(s, slot) - method->code;
	if (is_entering || slot < frame.sp || !method->code_size)
		*word = hotspot_method_word(methods, method, NO_BYTECODE);
	else if (index < method->code_size)
		*word = hotspot_method_word(methods, method, index);
	return caller;
}

/** An interpreted frame's name is in the frame, so the walk stops short of one that is cut. */
static bool is_name_in_copy(struct stepper *s, struct frame frame)
{
	uint64_t word;
	if (stack_read(&s->walk->stack, frame.fp - METHOD_SLOT, &word))
		return true;
	const struct hotspot_blob *blob = hotspot_blob_at(s->code, frame.pc);
	return !blob || blob->kind != BLOB_INTERPRETER;
}

enum chain_end hotspot_step(struct hotspot_code *code, struct walk *walk, uint64_t *word)
{
	const struct architecture *arch = walk->arch;
	struct stepper s = { code, walk, convention_of(code) };
	struct frame frame = { walk_pc(walk), register_value(&s, arch->sp),
			       register_value(&s, arch->fp) };
	const struct hotspot_blob *blob = hotspot_blob_at(code, frame.pc);
	if (!blob || !frame.sp) {
		*word = runtime_names_add(code->methods->names, RUNTIME_JAVA, NULL);
		return CHAIN_NO_RULE;
	}
	uint64_t name = 0;
	struct frame caller = blob->kind == BLOB_INTERPRETER
				      ? step_interpreted(&s, blob, frame, &name)
				      : step_compiled(&s, blob, frame, &name);
	*word = name ?: runtime_names_add(code->methods->names, RUNTIME_JAVA, NULL);
	if (!caller.pc)
		return s.copy_ended ? CHAIN_COPY_ENDED : CHAIN_NO_RULE;
	if (!is_name_in_copy(&s, caller))
		return CHAIN_COPY_ENDED;
	// Java code saves no other register for its caller.
	walk->registers.known = 0;
	registers_set(&walk->registers, arch->pc, caller.pc);
	registers_set(&walk->registers, arch->sp, caller.sp);
	registers_set(&walk->registers, arch->fp, caller.fp);
	return STEPPED;
}
