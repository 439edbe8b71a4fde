/**
 * @file
 * Keeps a thread that starts short tasks from losing its own samples.
 *
 * A child's events are clones of its parent's. At a switch between the two, the kernel saves time
 * by swapping their events in place of stopping one set and starting the other:
 *
 *   parent   0.9 ms into a period ---+          +--- starts again from 0
 *   child                            +-- exits -+    (the 0.9 ms have gone with it)
 *
 * It swaps only between tasks whose events are all alike. So a thread that keeps starting tasks,
 * while tasks keep ending, gets one more event, which does nothing and is not inherited. That needs
 * no privilege and works on any kernel. Other programs keep the quicker switch.
 */
#pragma once

#include "record/plan.h"

/** Set `plan`, and zero the rest. */
struct spawners {
	const struct plan *plan;
	struct hash_map forks; // by tid: how many tasks it has started
	uint64_t exits;
	VECTOR(struct spawner_pin {
		int32_t tid;
		int fd;
	}) pins;
};

/** Takes each side-band record. */
void spawners_take(struct spawners *spawners, const struct record *record);

void spawners_deinit(struct spawners *spawners);
