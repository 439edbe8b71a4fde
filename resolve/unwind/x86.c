/* x86-64 and i386, which share their instructions. */
#include <elf.h>

#include "resolve/unwind/architecture.h"

enum {
	AX = 0,
	RBP = 6,
	EBP = 5
};

/** The size of an instruction of one opcode byte and this operand. */
static int size_with_operand(uint8_t modrm, uint8_t sib)
{
	int mode = modrm >> 6, base = modrm & 7;
	if (mode == 3)
		return 2;
	bool has_sib = base == 4, absolute = mode == 0 && (has_sib ? sib & 7 : base) == 5;
	return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || absolute ? 4 : 0);
}

static struct call_instruction call_before(const struct code_window *code)
{
	if (*code_at(code, -5) == 0xe8)
		return (struct call_instruction){ CALL_DIRECT,
						  (int32_t)load_u32(code_at(code, -4), false) };
	for (int size = 2; size <= 7; size++) {
		const uint8_t *at = code_at(code, -size);
		if (at[0] == 0xff && (at[1] >> 3 & 7) == 2 &&
		    size_with_operand(at[1], at[2]) == size)
			return (struct call_instruction){ CALL_INDIRECT };
	}
	return (struct call_instruction){ NOT_A_CALL };
}

/** A thread's first code clears ebp, and then aligns the stack and calls, or calls and exits. */
static bool starts_thread(const struct code_window *code)
{
	const uint8_t *after = code_at(code, 0);
	return call_before(code).kind && memmem(code->bytes, CODE_BEFORE, "\x31\xed", 2) &&
	       (memmem(code->bytes, CODE_BEFORE, "\x83\xe4\xf0", 3) ||
		memmem(after, CODE_AFTER, "\x0f\x05", 2) ||
		memmem(after, CODE_AFTER, "\xcd\x80", 2));
}

static enum frame_state frame_state_at(const struct code_window *code,
				       const struct registers *registers, unsigned fp)
{
	// Go's goexit is nop, call, nop, and a goroutine starts as if called from the first nop.
	if (CODE_IS(code, -1, "\x90\xe8") && CODE_IS(code, 5, "\x90"))
		return FRAME_OUTERMOST;
	if (registers_hold(registers, fp, 0) && starts_thread(code))
		return FRAME_OUTERMOST;
	// clone() has no CFI from its system call to its test of the result, which a child finds 0.
	if (CODE_IS(code, -2, "\x0f\x05\x48\x85\xc0"))
		return registers_hold(registers, AX, 0) ? FRAME_OUTERMOST : FRAME_NONE;

	if (CODE_IS(code, -2, "\xcd\x80\x5f\x5e\x5b\x85\xc0") && registers_hold(registers, AX, 0))
		return FRAME_OUTERMOST;

	if (CODE_IS(code, 0, "\x48\x83\xc4\x08\xc3"))
		return FRAME_ONE_WORD;

	int prefix = CODE_IS(code, 0, "\x48");
	if (CODE_IS(code, -1, "\x55") &&
	    (CODE_IS(code, prefix, "\x89\xe5") || CODE_IS(code, prefix, "\x8b\xec")))
		return FRAME_PUSHED_FP;
	bool enters = CODE_IS(code, 0, "\x55") || CODE_IS(code, 0, "\xf3\x0f\x1e");
	bool returns = CODE_IS(code, 0, "\xc3") || CODE_IS(code, 0, "\xc2");
	return enters || returns ? FRAME_NONE : FRAME_UNKNOWN;
}

static enum frame_state frame_state_64(const struct code_window *code,
				       const struct registers *registers)
{
	return frame_state_at(code, registers, RBP);
}

static enum frame_state frame_state_32(const struct code_window *code,
				       const struct registers *registers)
{
	return frame_state_at(code, registers, EBP);
}

// The slots are rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, and rip.
const struct architecture x86_64_architecture = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.slot_count = 17,
	.sp = 7,
	.fp = RBP,
	.lr = NO_SLOT,
	.pc = 16,
	.perf_bits = (const uint8_t[]){ 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.link = LINK_RECORD_ON_TOP,
	.system_call = CODE_SPAN("\x0f\x05"),
	.signal_return = { CODE_SPAN("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), 40,
			   (const uint8_t[]){ 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7,
					      16 } },
	.call_before = call_before,
	.frame_state_at = frame_state_64,
};

// The slots are eax, ecx, edx, ebx, esp, ebp, esi, edi and eip.
const struct architecture i386_architecture = {
	.elf_machine = EM_386,
	.word_size = 4,
	.slot_count = 9,
	.sp = 4,
	.fp = EBP,
	.lr = NO_SLOT,
	.pc = 8,
	.perf_bits = (const uint8_t[]){ 0, 2, 3, 1, 7, 6, 4, 5, 8 },
	.link = LINK_RECORD_ON_TOP,
	.system_call = CODE_SPAN("\xcd\x80"),
	.signal_return = { CODE_SPAN("\xb8\xad\0\0\0\xcd\x80"), 160,
			   (const uint8_t[]){ 11, 10, 9, 8, 7, 6, 5, 4, 14 } },
	.call_before = call_before,
	.frame_state_at = frame_state_32,
};
