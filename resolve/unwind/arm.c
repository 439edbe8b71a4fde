#include <elf.h>

#include "resolve/unwind/architecture.h"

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
};
