/*
 * A JIT compiler that runs `early` and then `late` at one address, and `lasting` at another. It
 * lists them in the file that its argument names: `map` or `dump`. It prints the file's path.
 */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	CODE_SIZE = 256
};

static FILE *list;
static int is_dump;

/* It calls nothing, so a copy runs anywhere. */
__attribute__((noipa, no_stack_protector)) static void spin(long turns)
{
	while (turns--)
		__asm__ volatile("");
}

static void announce(const char *name, uint64_t address)
{
	static uint64_t index;
	if (!is_dump) {
		fprintf(list, "%llx %x %s\n", (unsigned long long)address, CODE_SIZE, name);
		return;
	}
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	struct {
		uint32_t kind, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t vma, address, code_size, index;
		char name[8], code[CODE_SIZE];
	} load = { 0,	     sizeof(load), now.tv_sec * 1000000000ULL + now.tv_nsec,
		   getpid(), getpid(),	   address,
		   address,  CODE_SIZE,	   ++index };
	strcpy(load.name, name);
	fwrite(&load, sizeof(load), 1, list);
}

static void run(const char *name, char *code)
{
	memcpy(code, (const void *)spin, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	announce(name, (uintptr_t)code);
	fflush(list);
	for (clock_t end = clock() + CLOCKS_PER_SEC / 25; clock() < end;)
		((void (*)(long))code)(1000000);
}

int main(int argc, char **argv)
{
	char path[64];
	is_dump = argc > 1 && !strcmp(argv[1], "dump");
	snprintf(path, sizeof(path), is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	puts(path);
	list = fopen(path, "w+");
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!list || code == MAP_FAILED)
		return 1;
	if (is_dump) {
		const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 0, 0, getpid() };
		fwrite(header, sizeof(header), 1, list);
		fflush(list);
		mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(list), 0);
	}
	run("early", code);
	run("late", code);
	run("lasting", code + CODE_SIZE);
	return 0;
}
