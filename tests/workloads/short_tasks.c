/*
 * Usage: short_tasks pool|request|spawn|unwaited
 * The same small job many times: on a pool of threads, or on a thread for each. `spawn` starts
 * empty threads, and works as long between them as after them. `unwaited` has a process for
 * each job, which the kernel reaps and so leaves out of any rusage.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef JOBS
#define JOBS 2000
#endif

enum {
	JOB_NS = 150000,
	POOL = 4,
};

static long thread_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static inline __attribute__((always_inline)) void work(long ns)
{
	for (long end = thread_time() + ns; thread_time() < end;)
		for (int i = 0; i < 5000; i++)
			__asm__ volatile("");
}

static void *do_jobs(void *count)
{
	work(*(const long *)count * JOB_NS);
	return NULL;
}

static void run_threads(int threads, long jobs_each)
{
	pthread_t ids[POOL];
	for (int i = 0; i < threads; i++)
		pthread_create(&ids[i], NULL, do_jobs, &jobs_each);
	for (int i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
}

static __attribute__((noipa)) void between_threads(void)
{
	work(JOB_NS);
}

static __attribute__((noipa)) void after_threads(void)
{
	work((long)JOBS * JOB_NS);
}

/* On one CPU, every switch is between the parent and a child. */
static void spawn(void)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int i = 0; i < JOBS; i++) {
		run_threads(1, 0);
		between_threads();
	}
	after_threads();
}

static void fork_unwaited(void)
{
	signal(SIGCHLD, SIG_IGN);
	for (int i = 0; i < JOBS / 4; i++) {
		if (!fork()) {
			work(4L * JOB_NS);
			_exit(0);
		}
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	if (!strcmp(argv[1], "spawn"))
		spawn();
	else if (!strcmp(argv[1], "unwaited"))
		fork_unwaited();
	else if (!strcmp(argv[1], "pool"))
		run_threads(POOL, JOBS / POOL);
	else
		for (int i = 0; i < JOBS; i++)
			run_threads(1, 1);
	return 0;
}
