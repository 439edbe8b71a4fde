/*
 * Goes 21 KB down its stack, by main > enter (inlined) > descend (21 times) > work, and there:
 *   touch   takes 50 page faults in poke(), a leaf without a frame, on each CPU that follows
 *   burn    spins for a second in burn()
 *   nap     sleeps 200 ms in nap()
 *   ask     calls getppid 100 times in ask(), then dup 3 times, which fails
 * `pause` stops the process until SIGCONT.
 * Usage: known_stacks [pause] touch CPU... | burn | nap | ask
 */
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

FRAME static void poke(volatile char *page)
{
	*page = 1;
}

FRAME static void touch(int cpu)
{
	cpu_set_t set = {};
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		exit(1);
	for (int i = 0; i < 50; i++)
		poke(mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

FRAME static void burn(void)
{
	BURN_MS(1000);
}

FRAME static void nap(void)
{
	usleep(200000);
}

FRAME static void ask(void)
{
	for (int i = 0; i < 100; i++)
		syscall(SYS_getppid);
	for (int i = 0; i < 3; i++)
		syscall(SYS_dup, 4242);
}

FRAME static void work(char **words)
{
	if (!strcmp(*words, "burn"))
		burn();
	else if (!strcmp(*words, "nap"))
		nap();
	else if (!strcmp(*words, "ask"))
		ask();
	else
		while (*++words)
			touch(atoi(*words));
}

FRAME static void descend(int depth, char **words)
{
	volatile char room[1000];
	room[0] = room[999] = 1; // a stack copy ends at a page that was never touched
	depth ? descend(depth - 1, words) : work(words);
	(void)room[0];
}

static inline __attribute__((always_inline)) void enter(char **words)
{
	descend(20, words);
}

FRAME int main(int argc, char **argv)
{
	if (!strcmp(*++argv, "pause")) {
		raise(SIGSTOP);
		argv++;
	}
	enter(argv);
	return 0;
}
