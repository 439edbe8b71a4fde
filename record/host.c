#include "record/host.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/version.h"
#include "format/questions.h"
#include "kernel/live/record_clock.h"

struct error *host_check_proc(const struct record_options *options)
{
	char pid[16] = "";
	bool shows_us = readlink("/proc/self", pid, sizeof(pid) - 1) > 0;
	// The kernel itself describes a command, but running tasks are looked up by their ids.
	bool attaches = options->pids.count || options->tids.count || options->all_cpus ||
			options->cpus.count || options->cgroups;
	if (shows_us && (!attaches || atoi(pid) == getpid()))
		return NULL;
	const char *cause = access("/proc/version", F_OK) && !shows_us
				    ? "/proc is not mounted"
				    : "/proc belongs to another pid namespace";
	return error_hint(error_new(ERR_SYSTEM, "cannot record: %s", cause),
			  "mount -t proc proc /proc");
}

/** Stops at the first CPU, since the kernel may ask each one for its speed. */
static const char *read_cpu_model(struct arena *arena)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	if (!file)
		return NULL;
	const char *model = NULL;
	for (char line[256]; !model && fgets(line, sizeof(line), file) && *line != '\n';) {
		const char *value = strstr(line, ": ");
		if (value &&
		    (text_starts_with(line, "model name") || text_starts_with(line, "cpu\t")))
			model = arena_copy(arena, value + 2, strcspn(value + 2, "\n"));
	}
	fclose(file);
	return model;
}

void host_describe(struct trace_info *info, char *const *arguments, int clock)
{
	struct arena *arena = &info->arena;
	struct utsname system = { 0 };
	uname(&system);
	AUTO_FREE char *boot_id = file_read_text("/proc/sys/kernel/random/boot_id");
	AUTO_FREE char *recording = file_read_text("/proc/sys/kernel/random/uuid");
	if (recording)
		trace_info_add_property(info, PROPERTY_RECORDING, recording);
	info->hostname = arena_strdup(arena, system.nodename);
	info->arch = arena_strdup(arena, system.machine);
	info->kernel = arena_strdup(arena, system.release);
	info->boot_id = arena_strdup(arena, boot_id);
	info->recorder = "xrec " XTR_VERSION;
	info->cpu_model = read_cpu_model(arena);
	info->cpu_count = sysconf(_SC_NPROCESSORS_ONLN);
	for (; *arguments; arguments++)
		vector_push(&info->command, arena_strdup(arena, *arguments));
	info->wall_ns = clock_now_ns(CLOCK_REALTIME);
	info->clock_ns = record_clock_now_ns(clock);
}
