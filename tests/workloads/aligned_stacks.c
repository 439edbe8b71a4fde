/* x86-64: assembly that aligns its stack without CFI, in four ways, and some with wrong CFI. */
#include "burn.h"

#define ROUTINE(name, enter, leave)                                   \
	void name(int rounds);                                        \
	__asm__(".text; .type " #name ", @function; " #name ":" enter \
		"; 1: dec %edi; jnz 1b;" leave "; ret; .size " #name ", . - " #name)

ROUTINE(in_register,
	"push %rbx; push %rbp; mov %rsp, %rbx; sub $99, %rsp; and $-64, %rsp; xor %ebp, %ebp",
	"mov %rbx, %rsp; pop %rbp; pop %rbx");
ROUTINE(in_rbp, "push %rbp; push %rbx; push %r12; mov %rsp, %rbp; sub $99, %rsp; and $-64, %rsp",
	"mov %rbp, %rsp; pop %r12; pop %rbx; pop %rbp");
ROUTINE(in_frame,
	"push %rbp; mov %rsp, %rax; sub $99, %rsp; and $-64, %rsp; mov %rax, 16(%rsp);"
	"xor %eax, %eax; xor %ebp, %ebp",
	"mov 16(%rsp), %rsp; pop %rbp");
ROUTINE(in_frame_without_pops,
	"mov %rsp, %rax; push %rbp; sub $99, %rsp; and $-64, %rsp; mov %rax, 16(%rsp);"
	"xor %eax, %eax; xor %ebp, %ebp",
	"mov 16(%rsp), %rsi; mov -8(%rsi), %rbp; lea (%rsi), %rsp");

// Its CFI says that the return address is on top of the stack.
ROUTINE(wrong_cfi,
	".cfi_startproc; sub $24, %rsp; mov %rbp, 8(%rsp); xor %ebp, %ebp; movq $1, (%rsp)",
	"mov 8(%rsp), %rbp; add $24, %rsp; ret; .cfi_endproc");

FRAME static void drive(void (*routine)(int))
{
	for (long end = thread_cpu_us() + 100000; thread_cpu_us() < end;)
		routine(1000000);
}

FRAME int main(void)
{
	drive(in_register);
	drive(in_rbp);
	drive(in_frame);
	drive(in_frame_without_pops);
	drive(wrong_cfi);
	return 0;
}
