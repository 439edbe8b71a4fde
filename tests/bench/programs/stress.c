/** @file Does one thing COUNT times, for tests/bench/overhead, and prints the seconds it took. */
#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static __attribute__((noinline)) void spin(long steps)
{
	uint64_t state = 1;
	for (long i = 0; i < steps; i++) {
		state = state * 6364136223846793005 + 1;
		__asm__ volatile("" : "+r"(state));
	}
}

static void compute(long count)
{
	while (count--)
		spin(1000000);
}

static int ping[2], pong[2];

static void *echo(void *unused)
{
	char byte;
	while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
		;
	return unused;
}

static void switches(long count)
{
	pthread_t peer;
	if (pipe(ping) || pipe(pong) || pthread_create(&peer, NULL, echo, NULL))
		errx(1, "cannot start the second thread");
	for (char byte = 0; count--;)
		if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
			err(1, "pipe");
	close(ping[1]);
	pthread_join(peer, NULL);
}

/** The pages are executable, as a JIT's are, so each one makes a record. */
static void mappings(long count)
{
	while (count--) {
		char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (page == MAP_FAILED)
			err(1, "mmap");
		*page = 1;
		spin(2000);
		munmap(page, 1);
	}
}

static void forks(long count)
{
	while (count--) {
		if (!fork()) {
			spin(100000);
			_exit(0);
		}
		if (wait(NULL) < 0)
			err(1, "fork");
	}
}

static void syscalls(long count)
{
	while (count--)
		syscall(SYS_getppid);
}

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count);
	} jobs[] = { { "compute", compute },
		     { "switches", switches },
		     { "mappings", mappings },
		     { "forks", forks },
		     { "syscalls", syscalls } };
	for (size_t i = 0; argc == 3 && i < sizeof(jobs) / sizeof(*jobs); i++) {
		if (strcmp(argv[1], jobs[i].name) != 0)
			continue;
		double start = now();
		jobs[i].run(atol(argv[2]));
		printf("%f seconds\n", now() - start);
		return 0;
	}
	errx(2, "usage: stress compute|switches|mappings|forks|syscalls COUNT");
}
