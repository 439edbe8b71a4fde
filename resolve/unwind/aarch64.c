#include <elf.h>

#include "resolve/unwind/architecture.h"

static struct call_instruction call_before(const struct code_window *code)
{
	uint32_t word = load_u32(code_at(code, -4), false);
	if (word >> 26 == 0x25) // bl
		return (struct call_instruction){ CALL_DIRECT, ((int32_t)(word << 6) >> 4) - 4 };
	// blr, and its forms that authenticate their target
	return (struct call_instruction){ (word & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT
									    : NOT_A_CALL };
}

static enum frame_state frame_state_at(const struct code_window *code,
				       UNUSED const struct registers *registers)
{
	uint32_t word = load_u32(code_at(code, 0), false);
	bool saves_record = (word & 0xffc07fff) == 0xa9807bfd; // stp x29, x30, [sp, #-N]!
	bool signs = (word & ~0x40U) == 0xd503233f;	       // paciasp, pacibsp
	bool returns = (word & 0xfffff000) == 0xd65f0000;
	return saves_record || signs || returns ? FRAME_NONE : FRAME_UNKNOWN;
}

// The slots are x0 to x30, sp and pc.
const struct architecture aarch64_architecture = {
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.slot_count = 33,
	.sp = 31,
	.fp = 29,
	.lr = 30,
	.pc = 32,
	.lr_column = 30,
	.link = LINK_RECORD_ANYWHERE,
	.signs_pointers = true,
	.system_call = CODE_SPAN("\x01\0\0\xd4"),
	.signal_return = { CODE_SPAN("\x68\x11\x80\xd2\x01\0\0\xd4"), 312 },
	.call_before = call_before,
	.frame_state_at = frame_state_at,
};
