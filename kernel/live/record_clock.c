#include "kernel/live/record_clock.h"

#include <pthread.h>
#include <sys/stat.h>

#include "base/file.h"

// A namespace's offsets are fixed once it has a member.
static pthread_once_t offsets_once = PTHREAD_ONCE_INIT;
static int64_t monotonic_offset_ns, boot_offset_ns;

/** A line has a clock's name, seconds, which may be negative, and nanoseconds to add to them. */
static int64_t parse_offset(const char *text, const char *name)
{
	const char *line = strstr(text, name);
	if (!line)
		return 0;
	char *rest;
	int64_t seconds = strtoll(line + strlen(name), &rest, 10);
	return seconds * (int64_t)NS_PER_S + strtoll(rest, NULL, 10);
}

static void read_offsets(void)
{
	// The file is about our children's namespace, which after unshare() is not ours.
	struct stat own, childrens;
	if (stat("/proc/self/ns/time", &own) || stat("/proc/self/ns/time_for_children", &childrens))
		return;
	AUTO_FREE char *text = own.st_ino == childrens.st_ino
				       ? file_read_text("/proc/self/timens_offsets")
				       : file_read_text("/proc/%d/timens_offsets", getppid());
	monotonic_offset_ns = parse_offset(text ?: "", "monotonic");
	boot_offset_ns = parse_offset(text ?: "", "boottime");
}

uint64_t record_clock_now_ns(clockid_t clock)
{
	pthread_once(&offsets_once, read_offsets);
	switch (clock) {
	case CLOCK_MONOTONIC:
	case CLOCK_MONOTONIC_RAW:
		return clock_now_ns(clock) - monotonic_offset_ns;
	case CLOCK_BOOTTIME:
		return clock_now_ns(clock) - boot_offset_ns;
	default:
		return clock_now_ns(clock);
	}
}
