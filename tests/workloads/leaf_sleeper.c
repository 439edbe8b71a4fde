/* arm64: sleeps for ever. With an argument, its return address is only in the link register. */
#include <sys/syscall.h>
#include <unistd.h>

#define SLEEP()                                                                          \
	__asm__ volatile("mov x0, 0; mov x1, 0; mov x2, 0; mov x3, 0; mov x8, %0; svc 0" \
			 :                                                               \
			 : "i"(SYS_ppoll)                                                \
			 : "x0", "x1", "x2", "x3", "x8", "memory")

static __attribute__((noipa)) void sleep_in_leaf(void)
{
	SLEEP();
}

static __attribute__((noipa)) void sleep_in_frame(void)
{
	getppid();
	SLEEP();
}

int main(int argc, char **argv)
{
	if (argc > 1)
		sleep_in_leaf();
	else
		sleep_in_frame();
	return 0;
}
