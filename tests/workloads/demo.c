/* The ./demo of the manual: just long enough to be sampled. */
#include "burn.h"

FRAME static void work(void)
{
	BURN_MS(15);
}

int main(void)
{
	work();
	return 0;
}
