/*
 * Code that comes and goes, for a recorder that must not keep it all.
 *
 * Usage: churn ROUNDS KIND...     A round takes 50 ms or more, and does some of each kind:
 *   binaries  runs a copy of this program that has a build id of its own, and deletes it
 *   jit       adds 500 functions to its perf map; runs the newest, and one that is half as old
 *   maps      maps 500 pages of code at new addresses, and unmaps them
 *   forks     forks a child that compiles a function of its own, runs it and ends
 *
 * Each piece of work touches one new page, so that page faults give exact counts.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	ROUND_NS = 50 * 1000 * 1000,
	PER_ROUND = 500,
	FUNCTION_SIZE = 32,
	SPINS = 1000 * 1000,
};

/* void function(char *page, long spins): writes to the page, and counts down. */
#if defined(__x86_64__)
static const uint8_t machine_code[] = { 0xc6, 0x07, 0x01, 0x48, 0xff, 0xce, 0x75, 0xfb, 0xc3 };
#elif defined(__aarch64__)
static const uint32_t machine_code[] = { 0x39000001, 0xf1000421, 0x54ffffe1, 0xd65f03c0 };
#endif

static char *map(void *address, size_t size, int protection)
{
	char *bytes =
		mmap(address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (bytes == MAP_FAILED)
		err(1, "mmap");
	return bytes;
}

static char *map_code(void *address, size_t size)
{
	return map(address, size, PROT_READ | PROT_WRITE | PROT_EXEC);
}

static void call(void (*function)(char *page, long spins))
{
	char *page = map(NULL, 1, PROT_READ | PROT_WRITE);
	function(page, SPINS);
	munmap(page, 1);
}

static void compile_and_call(char *code)
{
	memcpy(code, machine_code, sizeof(machine_code));
	__builtin___clear_cache(code, code + sizeof(machine_code));
	call((void (*)(char *, long))code);
}

static __attribute__((noinline)) void in_copy(char *page, long spins)
{
	*(volatile char *)page = 1;
	while (spins--)
		__asm__ volatile("");
}

static void run_binary(long round)
{
	static char bytes[1 << 20];
	int self = open("/proc/self/exe", O_RDONLY);
	ssize_t size = read(self, bytes, sizeof(bytes));
	close(self);
	char *note = memmem(bytes, size, "\3\0\0\0GNU", 8), path[64];
	if (note)
		memcpy(note + 8, &round, sizeof(round));
	sprintf(path, "./copy-%ld", round);
	int copy = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0755);
	if (write(copy, bytes, size) != size || close(copy))
		err(1, "%s", path);
	if (!vfork()) {
		execl(path, path, NULL);
		_exit(1);
	}
	wait(NULL);
	unlink(path);
}

static FILE *open_perf_map(void)
{
	char path[64];
	sprintf(path, "/tmp/perf-%d.map", getpid());
	FILE *file = fopen(path, "w");
	if (!file)
		err(1, "%s", path);
	// For whoever cleans up.
	FILE *list = fopen("perf-maps", "a");
	fprintf(list, "%s\n", path);
	fclose(list);
	return file;
}

static void run_jit(long round, long rounds)
{
	static FILE *perf_map;
	static char *code;
	const long step = PER_ROUND * FUNCTION_SIZE;
	perf_map = perf_map ?: open_perf_map();
	code = code ?: map_code(NULL, rounds * step);
	for (long i = 0; i < PER_ROUND; i++)
		fprintf(perf_map, "%lx %x made_%ld_%ld%s\n",
			(long)code + round * step + i * FUNCTION_SIZE, FUNCTION_SIZE, round, i,
			i < 2 ? ""
			      : " a/long/path/to/the/script/in/which/it/was/written/and/which/never/runs.js:1");
	fflush(perf_map);
	compile_and_call(code + round * step);
	compile_and_call(code + round / 2 * step + FUNCTION_SIZE);
}

static void run_maps(long round)
{
	for (long i = 0; i < PER_ROUND; i++)
		munmap(map_code((char *)(1L << 36) + (round * PER_ROUND + i) * 2 * getpagesize(),
				1),
		       1);
}

static void run_fork(long round)
{
	if (fork()) {
		wait(NULL);
		return;
	}
	char *code = map_code(NULL, FUNCTION_SIZE);
	FILE *perf_map = open_perf_map();
	fprintf(perf_map, "%lx %x forked_%ld\n", (long)code, FUNCTION_SIZE, round);
	fclose(perf_map);
	compile_and_call(code);
	usleep(10000); // for the recorder to see whose map it is
	_exit(0);
}

int main(int count, char **words)
{
	if (count == 1) {
		call(in_copy);
		usleep(10000); // for the recorder to open the file
		return 0;
	}
	struct timespec due;
	clock_gettime(CLOCK_MONOTONIC, &due);
	for (long round = 0, rounds = atol(words[1]); round < rounds; round++) {
		for (char **kind = words + 2; *kind; kind++)
			if (!strcmp(*kind, "binaries"))
				run_binary(round);
			else if (!strcmp(*kind, "jit"))
				run_jit(round, rounds);
			else if (!strcmp(*kind, "maps"))
				run_maps(round);
			else if (!strcmp(*kind, "forks"))
				run_fork(round);
			else
				errx(2, "there is no kind %s", *kind);
		due.tv_sec += (due.tv_nsec + ROUND_NS) / 1000000000;
		due.tv_nsec = (due.tv_nsec + ROUND_NS) % 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
	}
}
