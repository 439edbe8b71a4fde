#include <elf.h>

#include "resolve/unwind/architecture.h"

/** The mode is not known here, so a call of either instruction set counts. Targets go unread. */
static struct call_instruction call_before(const struct code_window *code)
{
	uint32_t word = load_u32(code_at(code, -4), false);
	bool in_thumb = (word & 0xc000f800) == 0xc000f000 || (word >> 16 & 0xff87) == 0x4780;
	bool in_arm = (word >> 24 & 0xf) == 0xb || word >> 24 == 0xfa ||
		      (word & 0x0ffffff0) == 0x012fff30;
	return (struct call_instruction){ in_thumb || in_arm ? CALL_INDIRECT : NOT_A_CALL };
}

// The slots are r0 to r15. Compilers, and Arm and Thumb code, disagree about frame pointers.
const struct architecture arm_architecture = {
	.elf_machine = EM_ARM,
	.word_size = 4,
	.slot_count = 16,
	.sp = 13,
	.fp = NO_SLOT,
	.lr = 14,
	.pc = 15,
	.lr_column = 14,
	.mode_bits = 1,
	.system_call = CODE_SPAN("\0\xdf"),
	.call_before = call_before,
};
