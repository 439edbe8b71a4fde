#include "kernel/live/perf_event.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/file.h"

int perf_event_open(const struct attr *attr, struct event_place place, int leader_fd)
{
	uint8_t raw[sizeof(*attr)] __attribute__((aligned(8)));
	attr_encode(attr, HOST_BIG_ENDIAN, raw, attr_needed_size(attr));
	return syscall(SYS_perf_event_open, raw, place.pid, place.cpu, leader_fd,
		       PERF_FLAG_FD_CLOEXEC | (place.is_cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

struct attr perf_event_dummy(void)
{
	return (struct attr){ .type = PERF_TYPE_SOFTWARE,
			      .config = PERF_COUNT_SW_DUMMY,
			      .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV };
}

bool perf_event_opens(const struct attr *attr)
{
	AUTO_CLOSE int fd = perf_event_open(attr, (struct event_place){ .cpu = -1 }, -1);
	return fd >= 0;
}

long perf_event_setting(const char *name, long otherwise)
{
	AUTO_FREE char *text = file_read_text("/proc/sys/kernel/perf_event_%s", name);
	return text ? strtol(text, NULL, 10) : otherwise;
}

static struct error *explain_permission(struct error *err, const struct attr *attr,
					struct event_place place)
{
	const char *what = "recording";
	long allowed = 2, paranoid = perf_event_setting("paranoid", 2);
	if (attr->flags & ATTR_NAMESPACES)
		return error_hint(err, "--namespaces needs root or CAP_PERFMON");
	if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW) {
		what = "recording tracepoints";
		allowed = -1;
	} else if (place.pid == -1 || place.is_cgroup) {
		what = "recording whole CPUs";
		allowed = 0;
	} else if (!(attr->flags & ATTR_EXCLUDE_KERNEL)) {
		what = "recording the kernel";
		allowed = 1;
	}
	if (paranoid > allowed && geteuid())
		return error_hint(err,
				  "kernel.perf_event_paranoid is %ld; %s needs root, or: "
				  "sudo sysctl kernel.perf_event_paranoid=%ld",
				  paranoid, what, allowed);
	if (place.pid > 0 && !place.is_cgroup)
		return error_hint(err,
				  "thread %d is another user's, or forbids tracing: run as root",
				  place.pid);
	return error_hint(err, "a container or a security policy forbids it: grant CAP_PERFMON "
			       "(docker run --cap-add PERFMON)");
}

static const char *likely_cause(int number, const struct attr *attr)
{
	switch (number) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return "this machine does not offer the event, and virtual machines often have no "
		       "hardware counters; 'xrec --list' shows what there is";
	case EOPNOTSUPP:
		if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
			return "branch stacks need a hardware event, on a CPU that records branches";
		if (attr->flags & ATTR_PRECISE_MASK)
			return "the event cannot be that precise; try :P in place of :p";
		return "the event can be counted, but not sampled";
	case EINVAL:
	case E2BIG:
		if (attr->type >= PERF_TYPE_MAX)
			return "some PMUs can only be counted (--stat), and only by root, as they cannot leave out the kernel";
		return attr->type == PERF_TYPE_BREAKPOINT
			       ? "the CPU cannot watch that address with that length and access"
			       : "the event does not take these options, or its group is too large";
	case EOVERFLOW:
		return "the stack depth is above kernel.perf_event_max_stack";
	case EMFILE:
		return "each thread takes a descriptor for each event and CPU; raise 'ulimit -Hn', "
		       "or record whole CPUs with -a";
	case ENOSPC:
		return "the CPU has no breakpoint register left";
	case EBUSY:
		return "another program has the counters to itself";
	case ENOSYS:
		return "the kernel was built without CONFIG_PERF_EVENTS, or a sandbox hides it";
	default:
		return NULL;
	}
}

struct error *perf_event_explain(const struct attr *attr, struct event_place place,
				 const char *name)
{
	struct error *err = error_errno("cannot open %s", name);
	if (err->number == EACCES || err->number == EPERM)
		return explain_permission(err, attr, place);
	const char *cause = likely_cause(err->number, attr);
	return cause ? error_hint(err, "%s", cause) : err;
}
