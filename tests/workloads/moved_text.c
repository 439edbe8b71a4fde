/*
 * Replaces the pages of `outer` and `leaf`, and runs what is then there. The argument says with
 * what:
 *
 *   anonymous  a copy in anonymous memory, as loaders of huge pages make
 *   memfd      a copy in a memfd
 *   other      anonymous memory that differs in its last byte
 *   restored   the same, but the file is mapped there again before the recorder can look
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MOVED __attribute__((noipa, section("moved")))
extern char text[] __asm__("__start_moved"), text_end[] __asm__("__stop_moved");
__asm__(".pushsection moved, \"ax\"; .balign 65536; .subsection 1; .balign 65536; .popsection");

MOVED static void leaf(void)
{
	for (int i = 0; i < 1000000; i++)
		__asm__ volatile("");
}

MOVED static void outer(void)
{
	while (clock() < CLOCKS_PER_SEC / 10)
		leaf();
}

static int restore(void)
{
	Dl_info file;
	dladdr(text, &file);
	return mmap(text, text_end - text, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
		    open(file.dli_fname, O_RDONLY), text - (char *)file.dli_fbase) != text ||
	       kill(getppid(), SIGCONT);
}

int main(int argc, char **argv)
{
	size_t size = text_end - text;
	char *copy = memcpy(malloc(size), text, size);
	int restores = !strcmp(argv[1], "restored");
	if (restores)
		kill(getppid(), SIGSTOP);
	copy[size - 1] ^= restores || !strcmp(argv[1], "other");
	int fd = strcmp(argv[1], "memfd") ? -1 : memfd_create("text", 0);
	if (fd >= 0 && ftruncate(fd, size))
		return 1;
	int flags = MAP_PRIVATE | MAP_FIXED | (fd < 0 ? MAP_ANONYMOUS : 0);
	if (mmap(text, size, PROT_READ | PROT_WRITE, flags, fd, 0) != text)
		return 1;
	memcpy(text, copy, size);
	__builtin___clear_cache(text, text_end);
	if (mprotect(text, size, PROT_READ | PROT_EXEC))
		return 1;
	outer();
	if (restores && restore())
		return 1;
	sleep(1); // for the recorder to look
	return 0;
}
