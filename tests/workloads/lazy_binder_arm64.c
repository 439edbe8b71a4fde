/* Takes a page fault in code that is entered and described as glibc's _dl_runtime_resolve is. */
__asm__(".text\n"
	"stub:	stp x16, x30, [sp, #-16]!\n"
	"	.type binder, %function\n"
	"binder: .cfi_startproc\n"
	"	.cfi_rel_offset x30, 8\n"
	"	strb wzr, [x0]\n"
	"	ldp x16, x30, [sp], #16\n"
	"	ret\n"
	"	.cfi_endproc\n"
	"	.size binder, . - binder\n");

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
