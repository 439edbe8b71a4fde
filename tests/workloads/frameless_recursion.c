/* Spins below five calls of recurse(), of which only the innermost has built no frame. x86-64. */
void recurse(long depth, long turns);

__asm__(".text; .globl recurse; .type recurse, @function\n"
	"recurse: .cfi_startproc\n"
	"	dec %rdi; jnz 2f\n"
	"1:	dec %rsi; jnz 1b\n"
	"	ret\n"
	"2:	push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
	"	mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
	"	call recurse\n"
	"	pop %rbp; .cfi_def_cfa %rsp, 8\n"
	"	ret; .cfi_endproc; .size recurse, . - recurse\n");

int main(void)
{
	recurse(5, 100000000);
	return 0;
}
