/**
 * @file
 * A library to preload: the process gets SIGKILL just before write number KILL_AT at an offset,
 * which is how SQLite writes.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset)
{
	static int count;
	if (++count == atoi(getenv("KILL_AT")))
		raise(SIGKILL);
	return ((typeof(pwrite64) *)dlsym(RTLD_NEXT, "pwrite64"))(fd, data, size, offset);
}
