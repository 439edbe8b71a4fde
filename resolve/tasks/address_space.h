/**
 * @file
 * What is mapped where, in a process or a kernel.
 *
 * The mappings form a balanced tree whose nodes are shared between copies, so a fork costs nothing
 * and a change takes logarithmic time and memory, however many mappings there are. A zeroed space
 * is empty. Spaces that were copied from each other belong to one thread.
 */
#pragma once

#include "kernel/record_builder.h"
#include "resolve/binaries/binary.h"

struct mapping {
	uint64_t start, end;
	uint64_t file_offset;
	struct binary *binary;
	uint64_t time; // when it was mapped
	bool executable;
};

/** Appends the MMAP2 from which a reader makes the same mapping in a process. */
void mapping_build_record(const struct record_builder *b, int32_t pid,
			  const struct mapping *mapping);

struct mapping_node {
	struct mapping_node *children[2]; // at lower and at higher addresses
	struct mapping mapping;		  // a hole, if it has no binary
	uint32_t references, height;
};

struct address_space {
	struct mapping_node *root;
	// Spaces of one trace with equal versions have equal mappings, so it can key a cache.
	uint64_t version;
	struct binary *jit; // its process's, which stands for that of any BINARY_JIT mapping
};

/** The mapping that holds the address, until the space next changes, or NULL. */
static inline const struct mapping *address_space_find(const struct address_space *space,
						       uint64_t address)
{
	const struct mapping_node *node = space->root;
	while (node && address - node->mapping.start >= node->mapping.end - node->mapping.start)
		node = node->children[address > node->mapping.start];
	return node && node->mapping.binary ? &node->mapping : NULL;
}

/** The lowest mapping that starts at or above the address, or NULL. */
const struct mapping *address_space_above(const struct address_space *space, uint64_t address);

/** The highest mapping that starts below the address, or NULL. */
const struct mapping *address_space_below(const struct address_space *space, uint64_t address);

/** From a run-time address to one in the binary: see binary_has_offsets(). */
static inline uint64_t mapping_translate(const struct mapping *mapping, uint64_t address)
{
	return binary_has_offsets(mapping->binary) ? address - mapping->start + mapping->file_offset
						   : address;
}

/** The new mapping wins every overlap. With a NULL binary it only makes a hole. */
void address_space_map(struct address_space *space, const struct mapping *mapping,
		       uint64_t new_version);

/** Drops the mappings that fail a test. If none does, the space keeps its version. */
void address_space_filter(struct address_space *space,
			  bool (*test)(const void *context, const struct mapping *mapping),
			  const void *context, uint64_t new_version);

struct address_space address_space_copy(const struct address_space *space);

void address_space_deinit(struct address_space *space);
