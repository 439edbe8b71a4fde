/**
 * @file
 * Sets of CPUs, as sysfs and `-C` write them: "0-3,8".
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum {
	MAX_CPUS = 1 << 16
};

/** Ascending and distinct. A zeroed list is empty; vector_deinit() releases one. */
typedef VECTOR(int) cpu_list;

/** Adds the CPUs that the text names, which may be none. */
MUST_CHECK struct error *cpu_list_parse(const char *text, cpu_list *cpus);

/** Adds the CPUs that are online. `sysfs` is usually sysfs_root(). */
MUST_CHECK struct error *cpu_list_online(const char *sysfs, cpu_list *cpus);

bool cpu_list_has(const cpu_list *cpus, int cpu);

/** Adds the list as text, with ranges. */
void cpu_list_format(const cpu_list *cpus, struct buffer *out);

/** "/sys", unless the environment has SYSFS_PATH, which perf obeys too. */
const char *sysfs_root(void);
