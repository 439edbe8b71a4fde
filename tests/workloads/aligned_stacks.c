/* x86-64: assembly without CFI that aligns its stack, and keeps the old stack pointer in four ways.
 */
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
	return 0;
}
