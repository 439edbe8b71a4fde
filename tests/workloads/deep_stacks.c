/*
 * Goes 400 KB down its stack and acts there, first in the main thread and then in another:
 *   in_main or in_thread > descend (50 times) > skip_pages > descend (50 times) > the action
 * skip_pages() has a buffer of 100 KB that is never touched.
 * Usage: deep_stacks burn MS | nap MS | touch PAGES
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"
#include "touch.h"

enum {
	DEPTH = 50
};

static void (*action)(void);
static long amount;

FRAME static void burn(void)
{
	BURN_MS(amount);
}

FRAME static void nap(void)
{
	usleep(amount * 1000);
}

FRAME static void touch(void)
{
	TOUCH_PAGES(amount);
}

FRAME static void descend(int depth, void (*then)(void))
{
	volatile char room[3000];
	room[0] = 1;
	depth > 1 ? descend(depth - 1, then) : then();
	(void)room[0];
}

FRAME static void skip_pages(void)
{
	char untouched[100000];
	__asm__ volatile("" : : "r"(untouched));
	descend(DEPTH, action);
}

FRAME static void in_main(void)
{
	descend(DEPTH, skip_pages);
}

FRAME static void *in_thread(void *unused)
{
	descend(DEPTH, skip_pages);
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	action = !strcmp(argv[1], "burn") ? burn : !strcmp(argv[1], "nap") ? nap : touch;
	amount = atol(argv[2]);
	in_main();
	pthread_t thread;
	return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL);
}
