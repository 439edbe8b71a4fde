/* Calls that are left by longjmp, each followed by one that is deeper in the stack. */
#include <setjmp.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

static jmp_buf outer, inner;
static volatile int sink;

FRAME void bystander(void)
{
	sink++;
}

FRAME static void from_deep_frame(void)
{
	volatile char pad[1000];
	pad[0] = 1;
	bystander();
	sink += pad[0];
}

FRAME void jumper(jmp_buf *target)
{
	usleep(20000);
	longjmp(*target, 1);
}

FRAME void middle(void)
{
	if (!setjmp(inner))
		jumper(&inner);
	from_deep_frame();
	jumper(&outer);
}

FRAME void catcher(void)
{
	if (!setjmp(outer))
		middle();
	from_deep_frame();
}

int main(void)
{
	catcher();
	return 0;
}
