/* Works in a function with a frame of 100 KB, and as much in a function that it calls. */
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "burn.h"

static FRAME void helper(void)
{
	for (int i = 0; i < 100000; i++)
		__asm__ volatile("");
}

static FRAME void large(void)
{
	volatile char room[100000];
	room[0] = 0;
	for (int i = 0; i < 100000; i++)
		__asm__ volatile("");
	helper();
}

static void stop(int number)
{
	_exit(0);
}

FRAME int main(void)
{
	signal(SIGVTALRM, stop);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value = { 1, 200000 } }, NULL);
	for (;;)
		large();
}
