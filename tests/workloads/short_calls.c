/*
 * Spends its time in main > outer > middle > leaf, and much of it in their prologues and epilogues.
 * Build it with frame pointers, but not in leaves.
 */
#include <stdlib.h>

#define CALLED __attribute__((noipa))

static volatile unsigned sink;

static CALLED void leaf(void)
{
	volatile unsigned local = sink;
	sink = local * 3;
}

static CALLED void middle(void)
{
	leaf();
	sink++;
}

static CALLED void outer(void)
{
	middle();
	sink++;
}

int main(int argc, char **argv)
{
	for (long rounds = atol(argv[1]); rounds; rounds--)
		outer();
	return 0;
}
