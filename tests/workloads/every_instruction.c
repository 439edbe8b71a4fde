/* x86-64: samples itself after every instruction of code that no unwind table describes. */
#include "self_sampler.h"

#include "burn.h"

#define FUNCTION(name, body) \
	".type " #name ", @function\n" #name ":\n" body "\n.size " #name ", . - " #name "\n"

void bare_outer(void (*callback)(void));
void hides_caller(void);
// clang-format off
__asm__(".text\n"
	FUNCTION(bare_outer, "push %rbp; mov %rsp, %rbp; sub $32, %rsp; call bare_inner; call bare_leaf;"
			     "call *%rdi; leave; ret")
	FUNCTION(bare_inner, "push %rbp; mov %rsp, %rbp; nop; pop %rbp; ret")
	FUNCTION(bare_leaf, "nop; nop; ret")
	FUNCTION(hides_caller, "sub $8, %rsp; call callback; add $8, %rsp; lea 1f(%rip), %rax; jmp *%rax; 1: ret"));
// clang-format on

static FRAME __attribute__((used)) void callback(void)
{
	getppid(); /* through a stub that has yet to be bound */
}

static FRAME void call_through_trampoline(void)
{
	static const char code[] =
		"\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3"; /* as Python's -X perf */
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	announce_code((uintptr_t)memcpy(page, code, sizeof(code)), 4096, 0, "//anon");
	__asm__ volatile("xor %%ebp, %%ebp; pushf; orl $0x100, (%%rsp); popf" ::: "memory", "rbp");
	((void (*)(void (*)(void)))page)(callback);
	__asm__ volatile("pushf; andl $~0x100, (%%rsp); popf" ::: "memory");
}

static FRAME void without_frame_pointer(void)
{
	hides_caller();
}

static FRAME __attribute__((optimize("no-omit-frame-pointer"))) void stepped(int misleads)
{
	__asm__ volatile("pushf; orl $0x100, (%%rsp); popf" ::: "memory");
	misleads ? without_frame_pointer() : bare_outer(callback);
	__asm__ volatile("pushf; andl $~0x100, (%%rsp); popf" ::: "memory");
}

FRAME int main(int argc, char **argv)
{
	start_trace(argv);
	start_sampling("app");
	if (argc > 1 && !strcmp(argv[1], "trampoline"))
		call_through_trampoline();
	else
		stepped(argc > 1);
	return 0;
}
