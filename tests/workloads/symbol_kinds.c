/* Symbols that compilers do not make by themselves. It is a library, and is never run. */
int __GI___libc_fetch(void)
{
	return 1;
}
int __fetch(void) __attribute__((alias("__GI___libc_fetch")));
int fetch(void) __attribute__((weak, alias("__GI___libc_fetch")));
int fetch64(void) __attribute__((weak, alias("__GI___libc_fetch")));

__asm__(".pushsection .text\n"
	".globl label\n"
	".type label, %function\n"
	"label: .skip 16\n"
	".type secret, %function\n"
	"secret: .skip 4\n"
	"inner_label: .skip 12\n"
	".size secret, 16\n"
	".skip 16\n"
	".type split.part.0.cold, %function\n"
	"split.part.0.cold: .skip 16\n"
	".size split.part.0.cold, 16\n"
	".popsection");

static int (*choose(void))(void)
{
	return __fetch;
}
static int selected(void) __attribute__((ifunc("choose")));

int imported(void), also_pointed_to(void);

void *call_through_stubs(void)
{
	return imported() + also_pointed_to() + selected() ? also_pointed_to : 0;
}
