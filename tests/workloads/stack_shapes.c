/*
 * For each kind of stack that its arguments name, a child builds one and samples itself in leaf().
 */
#include "self_sampler.h"

#include <alloca.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "burn.h"

static int *volatile nowhere;
static char other_stack[1 << 18] __attribute__((aligned(4096)));

static FRAME void leaf(void)
{
	*nowhere = 1;
}

static FRAME void variable_frame(size_t size)
{
	_Alignas(64) volatile char aligned[64];
	*(volatile char *)alloca(size) = aligned[size % 64] = 1;
	leaf();
}

static FRAME _Noreturn void never_returns(void)
{
	for (;;)
		leaf();
}

static FRAME void ends_in_call(void)
{
	never_returns();
}

static FRAME void descend(int depth)
{
	depth ? descend(depth - 1) : leaf();
}

static FRAME int compare(const void *a, const void *b)
{
	leaf();
	return 0;
}

static FRAME void on_signal(int number, siginfo_t *info, void *context)
{
	leaf();
}

static FRAME void interrupted(void)
{
	__builtin_trap();
}

#if defined(__x86_64__) || defined(__aarch64__)
/* Returns from a signal without CFI, as musl and aarch64's vDSO do. */
void bare_restorer(void);
__asm__(".text; nop; .type bare_restorer, %function; bare_restorer:"
#ifdef __x86_64__
	"movq $15, %rax; syscall;"
#else
	"mov x8, 139; svc 0;"
#endif
	".size bare_restorer, . - bare_restorer");

static void catch_with_bare_restorer(int number)
{
	enum {
		HAS_RESTORER = 0x04000000
	};
	long action[] = { (long)on_signal, SA_SIGINFO | HAS_RESTORER, (long)bare_restorer, 0 };
	syscall(SYS_rt_sigaction, number, action, NULL, 8);
}
#else
static void catch_with_bare_restorer(int number)
{
	_exit(0);
}
#endif

static FRAME void *in_thread(void *unused)
{
	leaf();
	return NULL;
}

static FRAME void in_coroutine(void)
{
	leaf();
}

FRAME int main(int argc, char **argv)
{
	start_trace(argv);
	while (*++argv && fork())
		wait(NULL);
	const char *shape = *argv;
	if (!shape)
		return 0;
	if (!strcmp(shape, "cut"))
		copy_limit = 1024;
	start_sampling(shape);

	if (!strcmp(shape, "variable"))
		variable_frame(argc * 100);
	if (!strcmp(shape, "noreturn"))
		ends_in_call();
	if (!strcmp(shape, "deep") || !strcmp(shape, "cut"))
		descend(300);
	if (!strcmp(shape, "callback"))
		qsort((int[]){ 2, 1 }, 2, sizeof(int), compare);
	if (strstr(shape, "signal")) {
		struct sigaction action = { .sa_sigaction = on_signal,
					    .sa_flags = strstr(shape, "plain") ? 0 : SA_SIGINFO };
		sigaction(SIGILL, &action, NULL);
		sigaction(SIGTRAP, &action, NULL);
		interrupted();
	}

	if (!strcmp(shape, "restorer")) {
		catch_with_bare_restorer(SIGILL);
		catch_with_bare_restorer(SIGTRAP);
		interrupted();
	}

	stack_top = other_stack + sizeof(other_stack);
	if (!strcmp(shape, "thread")) {
		pthread_t thread;
		pthread_attr_t attributes;
		pthread_attr_init(&attributes);
		pthread_attr_setstack(&attributes, other_stack, sizeof(other_stack));
		pthread_create(&thread, &attributes, in_thread, NULL);
		pthread_join(thread, NULL);
	}
	if (!strcmp(shape, "coroutine")) {
		ucontext_t context;
		getcontext(&context);
		context.uc_stack =
			(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) };
		context.uc_link = NULL;
		makecontext(&context, in_coroutine, 0);
		setcontext(&context);
	}
	return 1;
}
