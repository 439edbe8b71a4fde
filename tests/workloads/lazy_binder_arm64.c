/*
 * Takes page faults in code that is entered and described as glibc's _dl_runtime_resolve is: at its
 * first instruction, in its body and at its last. The gaps are wider than what one fault maps.
 */
__asm__(".text\n"
	"stub:	stp x16, x30, [sp, #-16]!\n"
	"	b binder\n"
	"	.balign 1 << 18\n"
	"	.type binder, %function\n"
	"binder: .cfi_startproc\n"
	"	nop\n"
	"	.cfi_rel_offset x30, 8\n"
	"	strb wzr, [x0]\n"
	"	ldp x16, x30, [sp], #16\n"
	"	.cfi_adjust_cfa_offset -16\n"
	"	b 1f\n"
	"	.balign 1 << 18\n"
	"1:	ret\n"
	"	.cfi_endproc\n"
	"	.size binder, . - binder\n"
	"	.balign 1 << 18\n");

void stub(char *untouched);

static char pages[1 << 20];

__attribute__((noinline)) static int caller(void)
{
	stub(pages + sizeof(pages) / 2);
	return pages[0];
}

int main(void)
{
	return caller() != 0;
}
