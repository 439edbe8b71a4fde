#include <elf.h>

#include "resolve/unwind/architecture.h"

static struct call_instruction call_before(const struct code_window *code)
{
	uint32_t word = load_u32(code_at(code, -4), false);
	if ((word & 0xfc000003) == 0x48000001) // bl
		return (struct call_instruction){ CALL_DIRECT,
						  ((int32_t)((word & ~3U) << 6) >> 6) - 4 };
	// Any other branch that sets the link register.
	bool links = (word >> 26 == 16 || word >> 26 == 19) && (word & 1);
	return (struct call_instruction){ links ? CALL_INDIRECT : NOT_A_CALL };
}

// The slots are r0 to r31, lr and nip.
const struct architecture ppc64le_architecture = {
	.elf_machine = EM_PPC64,
	.word_size = 8,
	.slot_count = 34,
	.sp = 1,
	.fp = NO_SLOT,
	.lr = 32,
	.pc = 33,
	.lr_column = 65,
	.perf_bits = (const uint8_t[]){ 0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10, 11,
					12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
					24, 25, 26, 27, 28, 29, 30, 31, 36, 32 },
	.link = LINK_BACK_CHAIN,
	.system_call = CODE_SPAN("\x02\0\0\x44"),
	.call_before = call_before,
};
