/* A64 instructions. Each is one word, and a few masks tell apart all that probes depend on. */
#include "base/cursor.h"
#include "record/calls/decoder_state.h"
#include "record/calls/instructions.h"

enum {
	SIZE = 4,
	NOP = 0xd503201f,
	SP = 31,	  // as a register's number, where that is not the zero register
	MAX_DISPATCH = 4, // instructions from a switch's `adr` to the `add` that uses it
};

static bool matches(uint32_t word, uint32_t mask, uint32_t value)
{
	return (word & mask) == value;
}

static unsigned destination(uint32_t word)
{
	return word & 31;
}

static unsigned first_source(uint32_t word)
{
	return word >> 5 & 31;
}

/** A signed field that counts instructions, in bytes. */
static int64_t distance(uint32_t word, unsigned lowest_bit, unsigned width)
{
	return (int64_t)((int32_t)(word << (32 - lowest_bit - width)) >> (32 - width)) * SIZE;
}

/** Compilers find a case by `adr base, label`, and then `add target, base, entry`. */
static bool starts_dispatch(struct decoder *decoder, uint32_t adr, struct cursor next)
{
	for (size_t i = 0; i < MAX_DISPATCH && next.left >= SIZE; i++) {
		uint32_t word = cursor_u32(&next);
		if (matches(word, 0xff000000, 0x8b000000) &&
		    first_source(word) == destination(adr)) {
			decoder->aarch64.case_registers |= BIT(destination(word));
			return true;
		}
	}
	return false;
}

/** br, blr and ret. The kernel emulates them, but not their forms that authenticate a pointer. */
static void decode_register_branch(struct decoder *decoder, uint32_t word, struct instruction *is)
{
	bool to_case = decoder->aarch64.case_registers >> first_source(word) & 1;
	unsigned operation = word >> 21 & 3;
	is->flow = operation == 1   ? FLOW_CALL
		   : operation == 2 ? FLOW_RETURN
		   : to_case	    ? FLOW_SWITCH
				    : FLOW_INDIRECT;
	is->probeable = matches(word, 0xff9ffc1f, 0xd61f0000);
}

/** Of the system instructions, the kernel is sure to step only these. */
static bool is_steppable_hint(uint32_t word)
{
	bool is_bti = matches(word, 0xffffff3f, 0xd503241f);
	bool signs_return = matches(word, 0xffffff1f, 0xd503231f);
	return word == NOP || is_bti || signs_return;
}

static void decode_flow(struct decoder *decoder, uint32_t word, struct instruction *is)
{
	if (matches(word, 0x7c000000, 0x14000000)) { // b, bl
		is->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		is->target = is->elf_vaddr + distance(word, 0, 26);
	} else if (matches(word, 0xff000000, 0x54000000)) { // b.cond, and bc.cond
		is->flow = FLOW_BRANCH;
		is->target = is->elf_vaddr + distance(word, 5, 19);
		is->probeable = !(word & BIT(4));
	} else if (matches(word, 0x7c000000, 0x34000000)) { // cbz, cbnz; tbz, tbnz
		is->flow = FLOW_BRANCH;
		is->target = is->elf_vaddr + distance(word, 5, word & BIT(25) ? 14 : 19);
	} else if (matches(word, 0xfe000000, 0xd6000000)) {
		decode_register_branch(decoder, word, is);
	} else if (matches(word, 0xff000000, 0xd4000000)) { // svc; brk, hlt
		is->flow = matches(word, 0xffe0001f, 0xd4000001) ? FLOW_NEXT : FLOW_STOP;
		is->probeable = false;
	} else if (matches(word, 0xff000000, 0xd5000000)) {
		is->flow = word == NOP ? FLOW_PADDING : FLOW_NEXT;
		is->probeable = is_steppable_hint(word);
	} else if (matches(word, 0xffff0000, 0)) { // udf
		is->flow = FLOW_STOP;
		is->probeable = false;
	}
}

/** A probe between a load-exclusive and its store would make the store fail for ever. */
static void follow_exclusives(struct decoder *decoder, uint32_t word, struct instruction *is)
{
	bool is_exclusive = matches(word, 0x3f800000, 0x08000000);
	if (is->flow > FLOW_BRANCH)
		decoder->aarch64.exclusive = false;
	if (is_exclusive || decoder->aarch64.exclusive)
		is->probeable = false;
	if (is_exclusive)
		decoder->aarch64.exclusive = word & BIT(22);
}

/** Knows what ends an epilogue: the ways to free a frame, and whatever does not name sp. */
static void decode_pop(uint32_t word, struct instruction *is)
{
	bool is_load_or_store = matches(word, 0x0a000000, 0x08000000);
	int64_t pop = 0;
	if (matches(word, 0xff8003ff, 0x910003ff)) // add sp, sp, #n
		pop = (word >> 10 & 0xfff) << (word & BIT(22) ? 12 : 0);
	else if (matches(word, 0xffc003e0, 0xa8c003e0) || matches(word, 0xffc003e0, 0x6cc003e0))
		pop = 2 * distance(word, 15, 7); // ldp of x or d registers, [sp], #n
	else if (matches(word, 0xfbe00fe0, 0xf84007e0))
		pop = distance(word, 12, 9) / SIZE; // ldr of one, [sp], #n
	else if ((is_load_or_store ? first_source(word) : destination(word)) == SP &&
		 !is_steppable_hint(word))
		return;
	is->has_known_pop = pop >= 0;
	is->pop = pop;
}

static bool is_allocated(uint32_t word)
{
	unsigned group = word >> 25 & 15;
	bool is_sme = word >> 31, is_udf = !(word >> 16);
	return group ? group != 1 && group != 3 : is_sme || is_udf;
}

bool aarch64_decode(struct decoder *decoder, struct span *code, uint64_t elf_vaddr,
		    struct instruction *is)
{
	struct cursor rest = cursor_of(code->data, code->size, false);
	uint32_t word = cursor_u32(&rest);
	if (rest.overrun || elf_vaddr % SIZE || !is_allocated(word))
		return false;
	*code = (struct span){ rest.at, rest.left };

	*is = (struct instruction){ .elf_vaddr = elf_vaddr, .size = SIZE, .probeable = true };
	decode_flow(decoder, word, is);
	decode_pop(word, is);
	follow_exclusives(decoder, word, is);
	if (is->flow > FLOW_BRANCH)
		decoder->aarch64.case_registers = 0;
	if (matches(word, 0x3b000000, 0x18000000)) { // a load of a literal
		is->data = elf_vaddr + distance(word, 5, 19);
		is->probeable = false;
	} else if (matches(word, 0x9f000000, 0x10000000) && !starts_dispatch(decoder, word, rest)) {
		is->data = elf_vaddr + distance(word, 5, 19) + (word >> 29 & 3); // adr
	}
	return true;
}
