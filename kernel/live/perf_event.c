#include "kernel/live/perf_event.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>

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

/** Returns 0 if the attr opens on the calling thread, or else the errno. */
static int try_open(const struct attr *attr, int cpu)
{
	AUTO_CLOSE int fd = perf_event_open(attr, (struct event_place){ .cpu = cpu }, -1);
	return fd < 0 ? errno : 0;
}

/** The attr's event, with as little else as could be refused. */
static struct attr bare_event(const struct attr *attr)
{
	return (struct attr){ .type = attr->type,
			      .config = attr->config,
			      .config1 = attr->config1,
			      .config2 = attr->config2,
			      .flags = ATTR_DISABLED | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV };
}

/** Apple's cores cannot count in a guest, and want to be told not to. */
static bool exclude_guest(struct attr *attr, int cpu)
{
	if (attr->flags & (ATTR_EXCLUDE_GUEST | ATTR_EXCLUDE_HOST))
		return false;
	struct attr trial = bare_event(attr);
	if (try_open(&trial, cpu) != EOPNOTSUPP)
		return false;
	trial.flags |= ATTR_EXCLUDE_GUEST;
	if (try_open(&trial, cpu))
		return false;
	attr->flags |= ATTR_EXCLUDE_GUEST;
	return true;
}

/**
 * The extended type, the high half of a generic event's config, names a kind of core. Arm's PMUs
 * take it since Linux 6.6. Without it, the kernel picks the PMU of the CPU that the event is on.
 */
static bool drop_extended_type(struct attr *attr, int cpu)
{
	uint64_t extended_type = attr->config & ~(uint64_t)UINT32_MAX;
	if (!extended_type ||
	    (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE))
		return false;
	// Every kind has cycles, so that tells an old kernel from an event that this kind lacks.
	struct attr plain = bare_event(
		&(struct attr){ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES });
	plain.flags |= ATTR_EXCLUDE_GUEST;
	struct attr extended = plain;
	extended.config |= extended_type;
	if (!try_open(&extended, cpu) || try_open(&plain, cpu))
		return false;
	attr->config -= extended_type;
	return true;
}

bool perf_event_suit_pmu(struct attr *attr, int cpu, int reason)
{
	if (reason == EOPNOTSUPP)
		return exclude_guest(attr, cpu);
	return (reason == ENOENT || reason == EINVAL) && drop_extended_type(attr, cpu);
}

bool perf_event_opens(const struct attr *attr, int cpu)
{
	struct attr trial = *attr;
	int reason;
	do
		reason = try_open(&trial, cpu);
	while (perf_event_suit_pmu(&trial, cpu, reason));
	errno = reason;
	return !reason;
}

bool perf_event_exists(const struct attr *attr, int cpu)
{
	struct attr trial = bare_event(attr);
	return perf_event_opens(&trial, cpu);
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
	// Debian and Ubuntu patch in a level above 2, which asks for CAP_SYS_ADMIN.
	bool needs_admin = paranoid > 2;
	if (paranoid > allowed && geteuid())
		return error_hint(err,
				  "kernel.perf_event_paranoid is %ld; %s needs root%s, or: "
				  "sudo sysctl kernel.perf_event_paranoid=%ld",
				  paranoid, what, needs_admin ? " (CAP_PERFMON is not enough)" : "",
				  allowed);
	if (needs_admin)
		return error_hint(
			err,
			"kernel.perf_event_paranoid is %ld, where CAP_PERFMON is not enough: "
			"set it to 2 on the host and use 'docker run --cap-add PERFMON', "
			"or grant CAP_SYS_ADMIN",
			paranoid);
	if (place.pid > 0 && !place.is_cgroup)
		return error_hint(err,
				  "thread %d is another user's, or forbids tracing: run as root",
				  place.pid);
	return error_hint(err, "a container or a security policy forbids it: grant CAP_PERFMON "
			       "(docker run --cap-add PERFMON)");
}

/** Only software events are known never to fire in an NMI, where most clocks cannot be read. */
static bool has_unsafe_clock(const struct attr *attr)
{
	return attr->flags & ATTR_USE_CLOCKID && attr->type != PERF_TYPE_SOFTWARE &&
	       attr->clockid != CLOCK_MONOTONIC && attr->clockid != CLOCK_MONOTONIC_RAW;
}

static const char *likely_cause(int number, const struct attr *attr, int cpu)
{
	if (number == EINVAL && has_unsafe_clock(attr))
		return "only software events, such as cpu-clock, can use that clock, as others may "
		       "fire in an NMI; use -k monotonic or -k raw";
	if ((number == ENOENT || number == EINVAL) && attr->flags & ATTR_PRECISE_MASK &&
	    perf_event_exists(attr, cpu))
		return "the event cannot be that precise (on AMD, not without the kernel's samples, "
		       "which need root); try :P in place of :p";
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
	case ENODATA:
		return "this CPU gives a load's data source only in a group that mem-loads-aux "
		       "leads: -e '{mem-loads-aux,mem-loads}:P'";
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
	const char *cause = likely_cause(err->number, attr, place.cpu);
	return cause ? error_hint(err, "%s", cause) : err;
}
