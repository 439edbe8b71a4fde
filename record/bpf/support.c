#include "record/bpf/support.h"

#include <linux/capability.h>
#include <linux/version.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/live/perf_event.h"

static unsigned parse_version(const char *text)
{
	char *at = (char *)text;
	unsigned long parts[3] = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(parts) && (!i || *at++ == '.'); i++)
		parts[i] = strtoul(at, &at, 10);
	return KERNEL_VERSION(parts[0], parts[1], MIN(parts[2], 255));
}

/**
 * Debian's `release` may have 0 in third place, and then its `version` has the true number. Where
 * that is not one of the same series, as after Raspberry Pi's epoch, the 0 errs on the safe side.
 */
static unsigned version_of(const struct utsname *system)
{
	const char *debian = strstr(system->version, "Debian ");
	unsigned released = parse_version(system->release);
	unsigned packaged = debian ? parse_version(debian + strlen("Debian ")) : 0;
	return packaged >> 8 == released >> 8 ? packaged : released;
}

bool kernel_may_hang_in_user_read(const struct utsname *system)
{
	unsigned version = version_of(system);
	return (version >= KERNEL_VERSION(5, 19, 0) && version < KERNEL_VERSION(6, 1, 64)) ||
	       (version >= KERNEL_VERSION(6, 2, 0) && version < KERNEL_VERSION(6, 4, 0));
}

bool may_open_mapped_files(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	return !syscall(SYS_capget, &header, sets) &&
	       sets[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

static bool may_watch_cpus(void)
{
	struct attr trial = perf_event_dummy();
	trial.flags = ATTR_DISABLED;
	AUTO_CLOSE int fd = perf_event_open(
		&trial, (struct event_place){ .pid = -1, .cpu = sched_getcpu() }, -1);
	return fd >= 0;
}

struct error *bpf_check_support(void)
{
	struct utsname system = { 0 };
	uname(&system);
	if (sizeof(long) != sizeof(uint64_t))
		return error_new(ERR_UNSUPPORTED, "BPF needs a 64-bit xrec");
	if (!may_watch_cpus())
		return error_new(ERR_SYSTEM, "BPF needs root, or CAP_BPF and CAP_PERFMON");
	if (access("/sys/kernel/btf/vmlinux", R_OK))
		return error_new(ERR_UNSUPPORTED, "BPF needs a kernel with CONFIG_DEBUG_INFO_BTF");
	if (kernel_may_hang_in_user_read(&system))
		return error_new(ERR_UNSUPPORTED, "BPF that reads user memory can hang Linux %s",
				 system.release);
	return NULL;
}

struct error *bpf_explain_refusal(void)
{
	struct error *err = error_errno("the kernel refuses our BPF programs");
	struct utsname system = { 0 };
	uname(&system);
	// This is not asked beforehand, as a distribution may have added what its version lacks.
	if (version_of(&system) >= KERNEL_VERSION(5, 15, 0))
		return error_hint(err, "XREC_DEBUG_BPF=1 shows libbpf's messages");
	error_destroy(err);
	return error_new(ERR_UNSUPPORTED, "BPF needs Linux 5.15 or later, and this is %s",
			 system.release);
}
