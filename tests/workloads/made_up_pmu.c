/*
 * Preloaded, it gives the machine hardware counters, which all count page faults. They refuse what
 * those of the machine named by PMU do. On those with two kinds of core, CPU 0 has the PMU of type
 * 4 and CPU 1 that of type 10. PARANOID refuses everything, as Debian's level 3 does.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum {
	MEM_LOADS = 0x1cd,
	MEM_LOADS_AUX = 0x8203,
};

static int is(const char *machine)
{
	return !strcmp(getenv("PMU"), machine);
}

static int refusal(const struct perf_event_attr *attr, int cpu, int leader)
{
	unsigned kind = attr->config >> 32, code = attr->config;
	if (is("amd") && attr->precise_ip)
		return attr->precise_ip == 3 ? EOPNOTSUPP : ENOENT;
	if (is("apple") && !attr->exclude_guest)
		return EOPNOTSUPP;
	if (kind && (is("old-arm") || (cpu >= 0 && kind != (cpu ? 10 : 4))))
		return ENOENT;
	if (is("hybrid") && (code == PERF_COUNT_HW_BUS_CYCLES ||
			     (kind == 10 && code == PERF_COUNT_HW_BRANCH_MISSES)))
		return ENOENT;
	if (code == MEM_LOADS && attr->sample_type & PERF_SAMPLE_DATA_SRC && leader < 0)
		return ENODATA;
	if (attr->use_clockid && attr->clockid != CLOCK_MONOTONIC &&
	    attr->clockid != CLOCK_MONOTONIC_RAW)
		return EINVAL;
	return 0;
}

static void make_software(struct perf_event_attr *attr)
{
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config =
		attr->config == MEM_LOADS_AUX ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_PAGE_FAULTS;
	attr->precise_ip = 0;
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		// The number 2, for a 64-bit task, and six registers pass for two branches.
		attr->sample_type ^= PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = 0x3f;
		attr->size = PERF_ATTR_SIZE_VER3;
	}
}

long syscall(long number, ...)
{
	va_list list;
	va_start(list, number);
	long a[6];
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(list, long);
	va_end(list);
	struct perf_event_attr *attr = (void *)a[0];
	if (number == SYS_perf_event_open && getenv("PARANOID")) {
		errno = EACCES;
		return -1;
	}
	if (number == SYS_perf_event_open && attr->type != PERF_TYPE_SOFTWARE) {
		if ((errno = refusal(attr, a[2], a[3])))
			return -1;
		make_software(attr);
	}
	return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* A file such as perf_event_paranoid in the current folder stands for the kernel's setting. */
int open64(const char *path, int flags, ...)
{
	va_list list;
	va_start(list, flags);
	int mode = va_arg(list, int);
	va_end(list);
	const char *setting = strstr(path, "perf_event_");
	return REAL(open64)(setting && !access(setting, F_OK) ? setting : path, flags, mode);
}
