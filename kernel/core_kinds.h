/**
 * @file
 * The names of events on a CPU with several kinds of core, each of which has a PMU of its own.
 *
 * There `cycles:u` is opened once for each kind, as `cpu_core/cycles/u` and `cpu_atom/cycles/u`.
 */
#pragma once

#include "base/hash_map.h"

/**
 * The name less its kind of core, which the caller frees. NULL if it has no kind, or is a raw code,
 * which may mean something else on another kind.
 */
char *core_kind_strip(const char *event_name);

/** Groups the events that are one event on different kinds of core. A zeroed one is empty. */
struct core_kind_groups {
	struct hash_map repeats, first_ids;
};

/**
 * Adds an event, whose `id` is not 0, and returns the id of the first in its group. `stripped` is
 * from core_kind_strip(). Only events of one `scope`, such as a thread, are grouped. Of an event
 * that was asked for twice, the nth copy on one kind of core goes with the nth on each other.
 */
uint32_t core_kind_groups_add(struct core_kind_groups *groups, const char *name,
			      const char *stripped, uint32_t scope, uint32_t id);

void core_kind_groups_deinit(struct core_kind_groups *groups);
