/*
 * deep_twins LEFT_US RIGHT_US TOTAL_MS: two callers take turns above 100 KB of equal frames. Only
 * the leaf tells whose turn it is.
 */
#include <stdlib.h>

#include "burn.h"

// Kept off the stack, so that the two stacks differ only at their ends.
static long turn_us[2], total_ms;
static int turn;

static inline __attribute__((always_inline)) void work(long us)
{
	for (long end = thread_cpu_us() + us; thread_cpu_us() < end;)
		for (volatile int i = 0; i < 5000; i++)
			continue;
}

static FRAME void work_for_left(void)
{
	work(turn_us[0]);
}

static FRAME void work_for_right(void)
{
	work(turn_us[1]);
}

static FRAME void descend(int depth)
{
	volatile char room[1024];
	room[0] = 0;
	depth ? descend(depth - 1) : turn ? work_for_right() : work_for_left();
}

static FRAME void left(void)
{
	turn = 0;
	descend(100);
}

static FRAME void right(void)
{
	turn = 1;
	descend(100);
}

FRAME int main(int argc, char **argv)
{
	turn_us[0] = atol(argv[1]);
	turn_us[1] = atol(argv[2]);
	total_ms = atol(argv[3]);
	while (thread_cpu_us() < total_ms * 1000) {
		left();
		right();
	}
	return 0;
}
