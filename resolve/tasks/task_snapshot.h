/**
 * @file
 * Describes the living tasks in records, from which a reader that starts here arrives at the same
 * threads, names and maps. The records have no time.
 */
#pragma once

#include "resolve/tasks/tasks.h"

void task_snapshot_build(const struct record_builder *b, struct tasks *tasks);

/** Tells of the processes whose anonymous code one has inherited, and which a trace may lack. */
void task_snapshot_build_ancestor(const struct record_builder *b, int32_t pid, unsigned depth,
				  const struct binary *ancestor);
