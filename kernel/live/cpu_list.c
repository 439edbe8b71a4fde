#include "kernel/live/cpu_list.h"

#include <ctype.h>

#include "base/comma_list.h"
#include "base/file.h"

static bool take_cpu(const char **text, unsigned long *cpu)
{
	if (!isdigit((uint8_t) * *text))
		return false;
	char *end;
	*cpu = strtoul(*text, &end, 10);
	*text = end;
	return *cpu < MAX_CPUS;
}

/** Takes "N" or "N-M", which must be all of the text. */
static bool take_range(const char **text, unsigned long *first, unsigned long *last)
{
	if (!take_cpu(text, first))
		return false;
	*last = *first;
	if (**text == '-') {
		++*text;
		if (!take_cpu(text, last) || *last < *first)
			return false;
	}
	return !**text;
}

struct error *cpu_list_parse(const char *text, cpu_list *cpus)
{
	AUTO_FREE bool *named = NEW_ARRAY(bool, MAX_CPUS);
	unsigned long end = cpus->count ? *vector_last(cpus) + 1 : 0;
	vector_for_each(cpu, cpus)
		named[*cpu] = true;
	AUTO_FREE char *copy = mem_strdup(text);
	char *rest = copy;
	for (const char *at; (at = comma_list_next(&rest, NUMBER_SEPARATORS));) {
		unsigned long first, last;
		if (!take_range(&at, &first, &last))
			return error_hint(error_new(ERR_USAGE, "'%s' is not a list of CPUs", text),
					  "write it as in 0-3,8");
		memset(named + first, true, last - first + 1);
		end = MAX(end, last + 1);
	}
	cpus->count = 0;
	for (unsigned long cpu = 0; cpu < end; cpu++)
		if (named[cpu])
			vector_push(cpus, (int)cpu);
	return NULL;
}

/** /proc/stat has a line for each online CPU, in order. */
static struct error *list_from_proc(cpu_list *cpus)
{
	AUTO_FREE char *text = file_read_text("/proc/stat");
	if (!text)
		return error_hint(error_errno("cannot list the CPUs from either /sys or /proc"),
				  "mount -t proc proc /proc");
	AUTO_BUFFER list = { 0 };
	for (const char *at = text; (at = strstr(at, "\ncpu"));) {
		at += strlen("\ncpu");
		buffer_printf(&list, "%s%d", list.size ? "," : "", atoi(at));
	}
	return cpu_list_parse(buffer_text(&list), cpus);
}

struct error *cpu_list_online(const char *sysfs, cpu_list *cpus)
{
	AUTO_FREE char *text = file_read_text("%s/devices/system/cpu/online", sysfs);
	return text ? cpu_list_parse(text, cpus) : list_from_proc(cpus);
}

bool cpu_list_has(const cpu_list *cpus, int cpu)
{
	size_t place = BISECT(cpus->items, cpus->count, item, *item < cpu);
	return place < cpus->count && cpus->items[place] == cpu;
}

void cpu_list_format(const cpu_list *cpus, struct buffer *out)
{
	for (size_t first = 0, last = 0; first < cpus->count; first = ++last) {
		while (last + 1 < cpus->count && cpus->items[last + 1] == cpus->items[last] + 1)
			last++;
		buffer_printf(out, "%s%d", first ? "," : "", cpus->items[first]);
		if (last > first)
			buffer_printf(out, "-%d", cpus->items[last]);
	}
}

const char *sysfs_root(void)
{
	const char *path = secure_getenv("SYSFS_PATH");
	return path && *path ? path : "/sys";
}
