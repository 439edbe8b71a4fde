/**
 * @file
 * perf_event_open(), and what to say when the kernel refuses it.
 */
#pragma once

#include "base/error.h"
#include "kernel/attr.h"

/** Where an event counts. */
struct event_place {
	int pid; // a thread, 0 for the caller, -1 for all, or a cgroup's descriptor
	bool is_cgroup;
	int cpu; // or -1 for any
};

/** Returns a descriptor that closes on exec, or -1 with errno set. `leader_fd` may be -1. */
int perf_event_open(const struct attr *attr, struct event_place place, int leader_fd);

/**
 * An event that counts nothing and needs no privilege: a carrier for rings and side-band records.
 */
struct attr perf_event_dummy(void);

/**
 * Changes an attr that was refused on `cpu` with the errno `reason`, if the PMU wants the same
 * event asked for in another way. Returns whether it did.
 */
bool perf_event_suit_pmu(struct attr *attr, int cpu, int reason);

/**
 * Whether the attr, suited to its PMU, opens on the calling thread and `cpu`, which may be -1. If
 * not, errno says why.
 */
bool perf_event_opens(const struct attr *attr, int cpu);

/** Whether the attr's event can be counted in user space, whatever else the attr asks for. */
bool perf_event_exists(const struct attr *attr, int cpu);

/** The number in /proc/sys/kernel/perf_event_NAME, or `otherwise`. */
long perf_event_setting(const char *name, long otherwise);

/** Turns the errno of a failed open into its likely cause and the smallest remedy. */
MUST_CHECK struct error *perf_event_explain(const struct attr *attr, struct event_place place,
					    const char *name);
