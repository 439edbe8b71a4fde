/* Preloaded, it makes perf_event_open refuse what Linux 5.4 does not know. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

static int is_too_new(const struct perf_event_attr *attr)
{
	return attr->read_format >= 16 || attr->sample_type >= 1 << 20 || attr->cgroup ||
	       attr->build_id || (attr->inherit && attr->sample_type & PERF_SAMPLE_READ);
}

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (number == SYS_perf_event_open && is_too_new((void *)a)) {
		errno = EINVAL;
		return -1;
	}
	return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}
