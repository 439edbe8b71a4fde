/**
 * @file
 * Tells the processes of the recorded cgroups (-G) from the rest of the machine.
 *
 * Any process may be moved into a cgroup, and the kernel writes no record of that. So the names and
 * maps of all are followed, in memory. A process becomes a member with its first sample or switch,
 * and is then described in the trace as it is at that moment. Its children are members from birth.
 *
 * Nor is there a record of a move out. So a second side-band event, the witness, is opened on the
 * cgroups, and writes just ahead of the machine's event whenever the running task is in them:
 *
 *   witness: FORK by 7    machine: FORK by 7    stored
 *                         machine: MMAP by 7    not stored: 7 has left, until it is next sampled
 *
 * The witness's own records are never stored. If one is missing, the process is described anew.
 *
 * One thread passes it the records, in time order.
 */
#pragma once

#include "record/plan.h"
#include "resolve/archive/archive.h"

/** The arguments must outlive the result. */
struct cgroup_members *cgroup_members_create(const struct plan *plan,
					     const struct archive_config *config,
					     struct archive *archive);
void cgroup_members_destroy(struct cgroup_members *members);

/**
 * Returns false for a record that describes some other process. Adds the description of a new
 * member to the archive, ahead of the record that shows it to be one.
 */
bool cgroup_members_take(struct cgroup_members *members, const struct record *record);

bool cgroup_members_contain(const struct cgroup_members *members, int32_t pid);

/** As live_maps_sweep(), for all the processes of the machine. */
void cgroup_members_sweep(struct cgroup_members *members, uint64_t time);

/** Removes the tasks that ended long ago from a map, once they are half of it. */
void cgroup_members_prune(const struct cgroup_members *members, struct hash_map *by_tid);
