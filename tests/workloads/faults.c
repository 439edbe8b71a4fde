/*
 * A preloaded library that makes one call fail. FAULT_KIND is "allocate" or "write", and FAULT_AT
 * counts such calls from 1. If that call is never made, the file FAULT_UNREACHED is created.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static const char *failing_kind = "";
static atomic_long calls_left;

__attribute__((constructor)) static void arm(void)
{
	failing_kind = getenv("FAULT_KIND");
	calls_left = atol(getenv("FAULT_AT"));
}

__attribute__((destructor)) static void report(void)
{
	if (calls_left > 0)
		creat(getenv("FAULT_UNREACHED"), 0600);
}

static int fails(const char *kind, int number)
{
	if (strcmp(kind, failing_kind) != 0 || --calls_left)
		return 0;
	errno = number;
	return 1;
}

void *malloc(size_t size)
{
	return fails("allocate", ENOMEM) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return fails("allocate", ENOMEM) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	return fails("allocate", ENOMEM) ? NULL : __libc_realloc(old, size);
}

ssize_t write(int fd, const void *data, size_t size)
{
	return fails("write", ENOSPC) ? -1 : syscall(SYS_write, fd, data, size);
}

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset)
{
	return fails("write", ENOSPC) ? -1 : syscall(SYS_pwrite64, fd, data, size, offset);
}

int rename(const char *from, const char *to)
{
	return fails("write", ENOSPC) ? -1
				      : syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}
