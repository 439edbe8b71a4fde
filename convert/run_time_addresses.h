/**
 * @file
 * From a frame's offset in a file back to its address in a process, by the profile's maps. It is
 * for a sample that has no call chain of its own: one that is derived or comes from a database.
 */
#pragma once

#include "profile/model/observer.h"

/** Set `profile` and zero the rest. */
struct run_time_addresses {
	struct profile *profile;
	size_t maps_listed;
	struct hash_map list_numbers;	// by path and process
	VECTOR(VECTOR(uint32_t)) lists; // of map ids, oldest first; by number - 1
};

/**
 * Of the maps that held the frame by then, that of the sample's ip counts, or else the latest. With
 * none, it is the offset.
 */
uint64_t run_time_address(struct run_time_addresses *addresses, const struct sample *sample,
			  const struct frame_row *frame);

void run_time_addresses_deinit(struct run_time_addresses *addresses);
