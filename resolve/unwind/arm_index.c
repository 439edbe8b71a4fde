#include "resolve/unwind/arm_index.h"

enum {
	ENTRY_SIZE = 8,
	CANNOT_UNWIND = 1,
	FINISH = 0xb0,
	SP = 13,
	LR = 14,
	PC = 15,
};

#define IS_COMPACT UINT32_C(0x80000000)

/** The file's bytes from an address to the end of its segment. */
static struct cursor bytes_at(const struct elf_image *image, uint64_t elf_vaddr)
{
	struct cursor c = cursor_of(image->bytes.data, image->bytes.size, false);
	vector_for_each(segment, &image->segments)
		if (elf_vaddr - segment->elf_vaddr < segment->size) {
			cursor_bytes(&c, segment->file_offset + elf_vaddr - segment->elf_vaddr);
			return c;
		}
	cursor_fail(&c);
	return c;
}

/** Where a 31-bit offset that is stored at `place` leads. */
static uint32_t follow(uint32_t place, uint32_t word)
{
	return place + ((int32_t)(word << 1) >> 1);
}

struct unwind_opcodes {
	uint8_t bytes[4 + 4 * UINT8_MAX];
	size_t size;
};

static void add_low_bytes(struct unwind_opcodes *program, uint32_t word, int count)
{
	while (count--)
		program->bytes[program->size++] = word >> 8 * count;
}

/** `c` is at an entry's second word, or at what that points to. */
static bool read_program(struct cursor c, struct unwind_opcodes *program)
{
	uint32_t word = cursor_u32(&c), more;
	if (!(word & IS_COMPACT)) { // a personality routine's address, and GNU's layout
		word = cursor_u32(&c);
		more = word >> 24;
		add_low_bytes(program, word, 3);
	} else {
		bool is_long = word >> 24 & 0xf;
		more = is_long ? word >> 16 & 0xff : 0;
		add_low_bytes(program, word, is_long ? 2 : 3);
	}
	while (more--)
		add_low_bytes(program, cursor_u32(&c), 4);
	return !c.overrun;
}

/** The virtual stack pointer, and the places that it has passed, as offsets from a register. */
struct popping {
	struct register_location top;
	struct register_location saved[PC + 1];
	uint16_t popped;
};

static void pop(struct popping *state, unsigned mask)
{
	for (unsigned slot = 0; slot <= PC; slot++)
		if (mask >> slot & 1) {
			state->saved[slot] =
				(struct register_location){ slot, state->top.base, true,
							    .offset = state->top.offset };
			state->top.offset += 4;
		}
	state->popped |= mask;
}

static bool run_operation(struct popping *state, uint8_t op, struct cursor *c)
{
	unsigned mask;
	switch (op) {
	case 0x00 ... 0x7f:
		state->top.offset += (op & 0x40 ? -4 : 4) * ((op & 0x3f) + 1);
		return true;
	case 0x80 ... 0x8f:
		mask = (op & 0xf) << 12 | cursor_u8(c) << 4;
		pop(state, mask);
		return mask;
	case 0x90 ... 0x9f:
		state->top = (struct register_location){ .base = op & 0xf };
		return !(state->popped >> state->top.base & 1);
	case 0xa0 ... 0xaf:
		pop(state, ((2U << (op & 7)) - 1) << 4 | (op & 8 ? 1U << LR : 0));
		return true;
	case 0xb1:
		pop(state, cursor_u8(c) & 0xf);
		return true;
	case 0xb2:
		state->top.offset += 0x204 + (uint32_t)(cursor_varint(c) << 2);
		return true;
	// The rest skip floating-point registers. The older way to save them adds a word.
	case 0xb3:
	case 0xc8:
	case 0xc9:
		state->top.offset += 8 * ((cursor_u8(c) & 0xf) + 1) + (op == 0xb3 ? 4 : 0);
		return true;
	case 0xb8 ... 0xbf:
	case 0xd0 ... 0xd7:
		state->top.offset += 8 * ((op & 7) + 1) + (op < 0xd0 ? 4 : 0);
		return true;
	default:
		return false;
	}
}

static bool draft_from_program(const struct unwind_opcodes *program, struct rule *draft)
{
	struct popping state = { .top = { .base = SP }, .saved[LR] = { .base = LR } };
	struct cursor c = cursor_of(program->bytes, program->size, false);
	for (uint8_t op; c.left && (op = cursor_u8(&c)) != FINISH;)
		if (!run_operation(&state, op, &c) || c.overrun)
			return false;

	draft->kind = RULE_TABLE;
	draft->cfa = state.top;
	// Only a signal's context holds both the program counter and the link register.
	draft->is_signal_frame = state.popped >> PC & state.popped >> LR & 1;
	draft->saved[0] = state.saved[state.popped >> PC & 1 ? PC : LR];
	draft->saved[0].slot = PC;
	draft->count = 1;
	for (unsigned slot = 0; slot < (draft->is_signal_frame ? PC : LR); slot++)
		if (state.popped >> slot & 1)
			draft->saved[draft->count++] = state.saved[slot];
	return true;
}

bool arm_index_draft_rule(const struct arm_index *index, uint64_t elf_vaddr, struct rule *draft)
{
	if (!index->size)
		return false;
	struct cursor c = bytes_at(index->image, index->elf_vaddr);
	struct span table = cursor_span(&c, index->size / ENTRY_SIZE, ENTRY_SIZE);
	const struct entry {
		uint8_t function[4], data[4];
	} *entries = (const void *)table.data;
	size_t below = BISECT(entries, table.size / ENTRY_SIZE, entry,
			      follow(index->elf_vaddr + (entry - entries) * ENTRY_SIZE,
				     load_u32(entry->function, false)) <= elf_vaddr);
	if (!below)
		return false;

	uint32_t place = index->elf_vaddr + below * ENTRY_SIZE - 4;
	uint32_t word = load_u32(entries[below - 1].data, false);
	struct unwind_opcodes program = { .size = 0 };
	return word != CANNOT_UNWIND &&
	       read_program(bytes_at(index->image, word & IS_COMPACT ? place : follow(place, word)),
			    &program) &&
	       draft_from_program(&program, draft);
}
