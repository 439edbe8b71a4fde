/**
 * @file
 * Keeps a recorder's maps down to what its processes still have mapped.
 *
 * The kernel writes no record when code is unmapped, so /proc is asked: after many new mappings,
 * and otherwise ever more rarely. Records lag behind /proc, so what it lacked is dropped only when
 * they have caught up. A zeroed one, given its tasks and its clock, is at the start.
 */
#pragma once

#include "resolve/tasks/tasks.h"

struct live_maps {
	struct tasks *tasks;
	int clock; // of the records
	VECTOR(struct maps_reading) readings;
	ended_threads missing; // from the kernel, at this time
	uint64_t missing_time;
};

void live_maps_deinit(struct live_maps *maps);

/** Call it when an MMAP2 has been applied. */
void live_maps_take(struct live_maps *maps, const struct record *record);

/** Says that all records before `time` have been applied. */
void live_maps_advance(struct live_maps *maps, uint64_t time);

/** Drops the maps of processes that are gone, and marks the others' binaries: see expiry.h. */
void live_maps_sweep(struct live_maps *maps, uint64_t time);
