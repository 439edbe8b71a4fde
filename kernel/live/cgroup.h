/**
 * @file
 * The control groups of the hierarchy that perf events follow.
 */
#pragma once

#include "kernel/record_builder.h"

/** Opens a group by its path in the hierarchy, or in the file system. The caller closes it. */
MUST_CHECK struct error *cgroup_open(const char *name, int *fd);

/** Appends a CGROUP record for each group that exists. */
void cgroup_build_records(const struct record_builder *b);
