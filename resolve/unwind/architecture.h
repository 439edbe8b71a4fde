/**
 * @file
 * All that the unwinder knows about a processor. Each has one file, and one row in architecture.c.
 */
#pragma once

#include "resolve/unwind/frame.h"

enum {
	CODE_BEFORE = 48,
	CODE_AFTER = 16
};

/** The instructions around an address, which is that of `bytes[CODE_BEFORE]`. Gaps are zero. */
struct code_window {
	uint8_t bytes[CODE_BEFORE + CODE_AFTER];
};

static inline const uint8_t *code_at(const struct code_window *code, int offset)
{
	return code->bytes + CODE_BEFORE + offset;
}

/** Whether the bytes of a string literal are at the offset. */
#define CODE_IS(code, offset, literal) \
	(!memcmp(code_at(code, offset), literal, sizeof(literal) - 1))
#define CODE_SPAN(literal)                                      \
	{                                                       \
		(const uint8_t *)(literal), sizeof(literal) - 1 \
	}

/** The instruction that ends at an address. */
struct call_instruction {
	enum {
		NOT_A_CALL,
		CALL_INDIRECT,
		CALL_DIRECT,
	} kind;
	int64_t distance; // of a direct call's target from that address
};

/** How much of its stack frame a function has built, judged from its instructions. */
enum frame_state {
	FRAME_UNKNOWN,
	FRAME_NONE,	 // as on entry: the function has built nothing yet, or has taken it down
	FRAME_PUSHED_FP, // it has saved its caller's frame pointer but not set its own
	FRAME_ONE_WORD,	 // its frame is one word of padding, which it is about to drop
	FRAME_OUTERMOST, // it is where a thread or a goroutine starts
};

/** How frames link to each other in code that keeps frame pointers. */
enum frame_link {
	LINK_NONE,
	LINK_RECORD_ON_TOP,   // fp points to {caller's fp, return address}, which end the frame
	LINK_RECORD_ANYWHERE, // the same, but the caller's stack pointer does not follow from it
	LINK_BACK_CHAIN,      // sp points to the caller's sp, with the return address two words on
};

/** The code to which a signal handler returns, for where it has no CFI. */
struct signal_return {
	struct span code;
	uint16_t context_offset;     // from the stack pointer to the saved registers
	const uint8_t *word_of_slot; // among those, or NULL if they are in slot order
};

struct architecture {
	uint16_t elf_machine;
	uint8_t word_size;
	uint8_t slot_count;
	uint8_t sp, fp, lr, pc;	  // slots; `lr` is NO_SLOT where a call pushes its return address
	uint8_t lr_column;	  // the link register's DWARF number
	const uint8_t *perf_bits; // of each slot in sample_regs_user, or NULL if they are the same
	enum frame_link link;
	bool signs_pointers; // the top bits of a return address may hold a signature
	uint8_t mode_bits;   // the low bits of a return address that choose an instruction set
	struct span system_call;
	struct signal_return signal_return;

	// Either may be NULL. Then any instruction may be a call, and no frame state is known.
	struct call_instruction (*call_before)(const struct code_window *code);
	enum frame_state (*frame_state_at)(const struct code_window *code,
					   const struct registers *registers);
};

extern const struct architecture x86_64_architecture, i386_architecture, aarch64_architecture,
	arm_architecture, ppc64le_architecture;

/** For the 32-bit or the 64-bit programs of a machine, named as by `uname -m`. Or NULL. */
const struct architecture *architecture_find(const char *machine, bool is_64_bit);

/** The same for the machine that we run on. */
const struct architecture *architecture_of_host(bool is_64_bit);

static inline unsigned architecture_perf_bit(const struct architecture *arch, unsigned slot)
{
	return arch->perf_bits ? arch->perf_bits[slot] : slot;
}
