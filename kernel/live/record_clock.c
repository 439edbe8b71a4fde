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

static ino_t namespace_of(const char *folder, const char *kind)
{
	AUTO_FREE char *path = mem_printf("%s/ns/%s", folder, kind);
	struct stat status;
	return stat(path, &status) ? 0 : status.st_ino;
}

/** The offsets of the process that has that folder in /proc, or NULL. The caller frees them. */
static char *read_offsets_text(const char *folder, int32_t parent)
{
	// The file is about its children's namespace, which after unshare() is not its own.
	return namespace_of(folder, "time") == namespace_of(folder, "time_for_children")
		       ? file_read_text("%s/timens_offsets", folder)
		       : file_read_text("/proc/%d/timens_offsets", parent);
}

int64_t record_clock_monotonic_offset_ns(int32_t pid, int32_t parent)
{
	AUTO_FREE char *folder = mem_printf("/proc/%d", pid);
	AUTO_FREE char *text = read_offsets_text(folder, parent);
	return parse_offset(text ?: "", "monotonic");
}

static void read_offsets(void)
{
	AUTO_FREE char *text = read_offsets_text("/proc/self", getppid());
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
