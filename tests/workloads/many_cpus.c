/*
 * Preloaded, it makes the kernel seem to have any CPU that is asked for. Nothing happens on those
 * that are made up. Rings may take LOCKABLE_KB in all, and their peak is written to locked_kb.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum {
	MOST = 4096
};

static void *rings[MOST]; // by descriptor
static size_t locked, peak;

long syscall(long number, ...)
{
	__builtin_va_list list;
	__builtin_va_start(list, number);
	long a[6];
	for (int i = 0; i < 6; i++)
		a[i] = __builtin_va_arg(list, long);
	__builtin_va_end(list);
	if (number == SYS_perf_event_open && (int)a[2] >= sysconf(_SC_NPROCESSORS_ONLN)) {
		struct perf_event_attr *attr = (void *)a[0];
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_DUMMY;
		attr->mmap = attr->mmap2 = attr->comm = attr->task = attr->context_switch = 0;
		a[2] = 0;
	}
	return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (flags != MAP_SHARED || !(protection & PROT_WRITE) || fd < 0 || fd >= MOST)
		return REAL(mmap)(address, size, protection, flags, fd, offset);
	if ((locked + size) / 1024 > strtoul(getenv("LOCKABLE_KB"), NULL, 10)) {
		errno = EPERM;
		return MAP_FAILED;
	}
	locked += size;
	peak = locked > peak ? locked : peak;
	return rings[fd] = REAL(mmap)(address, size, protection, flags, fd, offset);
}

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
	__attribute__((alias("mmap")));

int munmap(void *address, size_t size)
{
	for (int fd = 0; fd < MOST; fd++) {
		if (rings[fd] == address) {
			rings[fd] = NULL;
			locked -= size;
		}
	}
	return REAL(munmap)(address, size);
}

__attribute__((destructor)) static void tell_peak(void)
{
	FILE *out = peak ? fopen("locked_kb", "w") : NULL;
	if (out) {
		fprintf(out, "%zu\n", peak / 1024);
		fclose(out);
	}
}
