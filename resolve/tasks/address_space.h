/**
 * @file
 * What is mapped where, in a process or a kernel.
 *
 * A copy shares its mappings with the original until either changes. A zeroed space is empty.
 */
#pragma once

#include "resolve/binaries/binary.h"

struct mapping {
	uint64_t start, end;
	uint64_t file_offset;
	struct binary *binary;
	uint64_t time; // when it was mapped
	bool executable;
};

struct address_space {
	struct mapping_list {
		VECTOR(struct mapping) sorted;
		uint32_t references;
	} * list;
	// Spaces of one trace with equal versions have equal mappings, so it can key a cache.
	uint64_t version;
};

/** The mapping that holds the address, until the space next changes, or NULL. */
static inline const struct mapping *address_space_find(const struct address_space *space,
						       uint64_t address)
{
	if (!space->list)
		return NULL;
	const struct mapping *sorted = space->list->sorted.items;
	size_t below = BISECT(sorted, space->list->sorted.count, m, m->start <= address);
	return below && address < sorted[below - 1].end ? &sorted[below - 1] : NULL;
}

/** From a run-time address to one in the binary: see binary_has_offsets(). */
static inline uint64_t mapping_translate(const struct mapping *mapping, uint64_t address)
{
	return binary_has_offsets(mapping->binary) ? address - mapping->start + mapping->file_offset
						   : address;
}

/** The new mapping wins every overlap. With a NULL binary it only makes a hole. */
void address_space_map(struct address_space *space, const struct mapping *mapping,
		       uint64_t new_version);

struct address_space address_space_copy(const struct address_space *space);

void address_space_deinit(struct address_space *space);
