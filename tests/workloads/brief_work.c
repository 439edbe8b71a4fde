/* Works in work() for the milliseconds that its argument gives, below DEPTH frames of 1 KB each. */
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

#ifndef DEPTH
#define DEPTH 0
#endif

static FRAME void work(int ms)
{
	BURN_MS(ms);
}

static FRAME void descend(int depth, int ms)
{
	volatile char room[1024];
	room[0] = 0;
	depth ? descend(depth - 1, ms) : work(ms);
}

FRAME int main(int argc, char **argv)
{
#ifdef VANISH
	unlink(argv[0]);
#endif
	descend(DEPTH, atoi(argv[1]));
	return 0;
}
