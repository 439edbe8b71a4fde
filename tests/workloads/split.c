/* Spends 70% of its time in heavy() and 30% in light(). Usage: split [ROUNDS], of 100 ms each. */
#include <stdlib.h>

#include "burn.h"

FRAME static void heavy(void)
{
	BURN_MS(70);
}

FRAME static void light(void)
{
	BURN_MS(30);
}

int main(int argc, char **argv)
{
	for (int rounds = argc > 1 ? atoi(argv[1]) : 3; rounds > 0; rounds--) {
		heavy();
		light();
	}
	return 0;
}
