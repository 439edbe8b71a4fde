/*
 * A little of everything that a selection must cope with: threads that rename themselves inside a
 * call, nested calls that sleep and work, a move between CPUs, and children with and without an
 * exec.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noipa))

static volatile unsigned long sink;

NOINLINE static void work(void)
{
	for (int i = 0; i < 1000000; i++)
		sink += i;
}

NOINLINE static void inner(void)
{
	usleep(5000);
	sink++;
}

NOINLINE static void outer(const char *name)
{
	inner();
	prctl(PR_SET_NAME, name);
	work();
	inner();
	sink++;
}

static void move_to(int cpu)
{
	cpu_set_t set;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static void *serve(void *unused)
{
	for (int i = 0; i < 6; i++) {
		move_to(i / 2 % 2);
		outer(i % 2 ? "odd" : "even");
	}
	return unused;
}

int main(void)
{
	pthread_t threads[2];
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, serve, NULL);
	for (int i = 0; i < 4; i++) {
		if (fork()) {
			wait(NULL);
			continue;
		}
		if (i % 2)
			execlp("sleep", "sleep", "0.01", NULL);
		outer("child");
		_exit(0);
	}
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
