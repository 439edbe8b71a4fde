/**
 * @file
 * What is known of a thread at one frame: some of its registers, and a copy of its stack.
 *
 * Registers sit in slots. A general register's slot is its DWARF number, and an architecture gives
 * the next ones to its link register and program counter, if those are not general registers.
 */
#pragma once

#include "base/cursor.h"

enum {
	MAX_SLOTS = 34,
	NO_SLOT = 63, // is never known
};

/** What a made-up sample holds for a register that could not be read. Zero would end a stack. */
#define UNSAMPLED_REGISTER UINT64_MAX

struct registers {
	uint64_t known; // a bit for each slot
	uint64_t values[MAX_SLOTS];
};

static inline bool registers_have(const struct registers *registers, uint64_t slot)
{
	return slot < MAX_SLOTS && (registers->known >> slot & 1);
}

static inline bool registers_hold(const struct registers *registers, unsigned slot, uint64_t value)
{
	return registers_have(registers, slot) && registers->values[slot] == value;
}

static inline void registers_set(struct registers *registers, unsigned slot, uint64_t value)
{
	registers->values[slot] = value;
	registers->known |= BIT(slot);
}

/** Every architecture that we unwind is little-endian. */
struct stack_copy {
	uint64_t start;
	struct span bytes;
	unsigned word_size;
};

static inline bool stack_read(const struct stack_copy *stack, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - stack->start;
	if (unlikely(offset >= stack->bytes.size || stack->bytes.size - offset < stack->word_size))
		return false;
	const uint8_t *at = stack->bytes.data + offset;
	*word = likely(stack->word_size == 8) ? load_u64(at, false) : load_u32(at, false);
	return true;
}
