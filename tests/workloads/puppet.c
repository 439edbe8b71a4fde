/*
 * Does what its arguments say, in order, so that a test of the recorder knows what must be in the
 * trace. Page faults are what it offers to count: each page that it touches is exactly one.
 * Usage: puppet STEP[:ARGUMENT]...
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "burn.h"
#include "touch.h"

volatile long watched;
static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static pthread_t threads[4096], spawner;
static long thread_count;
static volatile int spawning;

FRAME static void touch_pages(long count)
{
	TOUCH_PAGES(count);
}

static void touch(const char *count)
{
	touch_pages(atol(count));
}

/* With 24 KB of stack in use. */
FRAME static void touch_deep(const char *count)
{
	volatile char room[24 << 10];
	for (size_t i = 0; i < sizeof(room); i++)
		room[i] = 1;
	touch(count);
}

FRAME static void burn(const char *ms)
{
	BURN_MS(atol(ms));
}

FRAME static void write_watched(const char *count)
{
	for (long left = atol(count); left > 0; left--)
		watched = left;
}

/* The text is on the stack, backwards so that it is not also in the command line. */
FRAME static void keep_secret(const char *text)
{
	volatile char secret[512];
	for (size_t i = 0, length = strlen(text); i < sizeof(secret); i++)
		secret[i] = text[length - 1 - i % length];
	touch_pages(20);
	secret[0] = 0;
}

static void say(const char *path)
{
	close(creat(path, 0666));
}

static void await(const char *path)
{
	for (int i = 0; access(path, F_OK); i++) {
		if (i == 30000)
			exit(99);
		usleep(2000);
	}
}

static void rename_self(const char *name)
{
	prctl(PR_SET_NAME, name);
}

static void pin(const char *cpu)
{
	cpu_set_t set;
	CPU_ZERO(&set);
	CPU_SET(*cpu ? atoi(cpu) : sched_getcpu(), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static void *touch_when_released(void *unused)
{
	pthread_rwlock_rdlock(&gate);
	touch_pages(3);
	return unused;
}

/* Each is named worker-N, and touches three pages at `release`. */
static void start_threads(const char *count)
{
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	for (long left = atol(count); left > 0; left--) {
		char name[32];
		snprintf(name, sizeof(name), "worker-%ld", thread_count);
		if (pthread_create(&threads[thread_count], &small, touch_when_released, NULL))
			exit(98);
		pthread_setname_np(threads[thread_count++], name);
	}
}

static void *spawn(void *unused)
{
	for (; spawning && thread_count < 1000; usleep(300))
		start_threads("1");
	return unused;
}

/* Starts one thread after another, until `release`. */
static void keep_starting_threads(const char *unused)
{
	spawning = 1;
	pthread_create(&spawner, NULL, spawn, NULL);
}

/* Prints how many threads there were. */
static void release(const char *unused)
{
	if (spawning) {
		spawning = 0;
		pthread_join(spawner, NULL);
	}
	pthread_rwlock_unlock(&gate);
	for (long i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	printf("%ld\n", thread_count);
}

static void flood_with_mappings(const char *count)
{
	for (long left = atol(count); left > 0; left--)
		munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
}

static void *library;

/* In place of the one before, and so most likely at the same address. */
static void load(const char *path)
{
	if (library)
		dlclose(library);
	library = dlopen(path, RTLD_NOW);
}

static void touch_in_library(const char *count)
{
	((void (*)(long))dlsym(library, "entry"))(atol(count));
}

__attribute__((section("movable"), no_stack_protector)) FRAME static void poke(volatile char *page)
{
	*page = 1;
}

/* Takes a page fault in code that is in no true binary: in a file of junk, or else in memory. */
static void run_stray_code(const char *path)
{
	extern char __start_movable[], __stop_movable[];
	char image[4096];
	memset(image, 0xfe, sizeof(image));
	memcpy(image, "\177ELF\2\1\1", 7);
	memcpy(image + 1024, __start_movable, __stop_movable - __start_movable);
	int fd = *path ? open(path, O_RDWR | O_CREAT, 0755) : -1;
	if (*path && write(fd, image, sizeof(image)) < 0)
		exit(97);
	char *code = mmap(NULL, sizeof(image), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | (*path ? 0 : MAP_ANONYMOUS), fd, 0);
	memcpy(code, image, sizeof(image));
	__builtin___clear_cache(code, code + sizeof(image));
	__typeof__(&poke) moved = (void *)(code + 1024 + ((char *)poke - __start_movable));
	moved(mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	printf("%lx\n", (unsigned long)code);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(const char *argument);
	} steps[] = {
		{ "touch", touch },
		{ "touch-deep", touch_deep },
		{ "burn", burn },
		{ "write", write_watched },
		{ "secret", keep_secret },
		{ "say", say },
		{ "await", await },
		{ "rename", rename_self },
		{ "pin", pin },
		{ "threads", start_threads },
		{ "spawn", keep_starting_threads },
		{ "release", release },
		{ "flood", flood_with_mappings },
		{ "load", load },
		{ "call", touch_in_library },
		{ "stray", run_stray_code },
	};
	pthread_rwlock_wrlock(&gate);
	for (int i = 1; i < argc; i++) {
		char *argument = argv[i], *name = strsep(&argument, ":");
		size_t step = 0;
		while (strcmp(steps[step].name, name))
			if (++step == sizeof(steps) / sizeof(*steps))
				return 96;
		steps[step].run(argument ?: "");
	}
	return 0;
}
