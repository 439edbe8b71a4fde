/*
 * A JIT compiler that lists its code in the file that its first argument names: `map`, `append` (a
 * map that it adds to) or `dump`. It prints the file's path. The second argument says what it does:
 *
 *   (none)   runs `early` and then `late` at one address, and `lasting` at another
 *   fork     runs `shared`; then it runs `parent`, and its child `child` and `shared`
 *   share    the same, but the child writes to its parent's file
 *   reuse    runs `first` in one process, and `second` in another with the same pid
 *   exec     the same in two programs of one process
 */
#define _GNU_SOURCE
#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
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

static void call(const char *code)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 25; clock() < end;)
		((void (*)(long))code)(1000000);
}

static void compile(const char *name, char *code)
{
	memcpy(code, (const void *)spin, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	announce(name, (uintptr_t)code);
	fflush(list);
}

static void run(const char *name, char *code)
{
	compile(name, code);
	call(code);
}

static void open_list(const char *kind)
{
	char path[64];
	is_dump = !strcmp(kind, "dump");
	snprintf(path, sizeof(path), is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	puts(path);
	fflush(stdout);
	if (!(list = fopen(path, strcmp(kind, "append") ? "w+" : "a")))
		_exit(1);
	if (is_dump) {
		const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 0, 0, getpid() };
		fwrite(header, sizeof(header), 1, list);
		fflush(list);
		mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(list), 0);
	}
}

/* Every process asks for the same address. */
static char *start(const char *kind)
{
	open_list(kind);
	char *code = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (code == MAP_FAILED)
		_exit(1);
	return code;
}

static void run_with_child(const char *kind, int shares_list)
{
	char *code = start(kind);
	run("shared", code);
	if (!fork()) {
		if (!shares_list)
			open_list(kind);
		run("child", code + CODE_SIZE);
		call(code);
		_exit(0);
	}
	compile("parent", code + CODE_SIZE);
	wait(NULL);
	call(code + CODE_SIZE);
}

/* A runtime takes a while to start. */
static void run_alone(const char *kind, const char *name)
{
	usleep(100000);
	char *code = start(kind);
	usleep(50000);
	run(name, code);
}

static void run_with_pid(pid_t pid, const char *kind, const char *name)
{
	struct clone_args args = { .exit_signal = SIGCHLD,
				   .set_tid = (uintptr_t)&pid,
				   .set_tid_size = 1 };
	if (!syscall(SYS_clone3, &args, sizeof(args))) {
		run_alone(kind, name);
		_exit(0);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	const char *kind = argv[1], *plot = argc > 2 ? argv[2] : "";
	if (!strcmp(plot, "fork") || !strcmp(plot, "share")) {
		run_with_child(kind, !strcmp(plot, "share"));
	} else if (!strcmp(plot, "reuse")) {
		run_with_pid(999, kind, "first");
		run_with_pid(999, kind, "second");
	} else if (!strcmp(plot, "exec")) {
		run_alone(kind, "first");
		execl(argv[0], argv[0], kind, "second", NULL);
	} else if (*plot) {
		run_alone(kind, plot);
	} else {
		char *code = start(kind);
		run("early", code);
		run("late", code);
		run("lasting", code + CODE_SIZE);
	}
	return 0;
}
