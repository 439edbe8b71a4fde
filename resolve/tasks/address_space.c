/**
 * @file
 * An AVL tree that is changed by splitting and joining. These functions take over the references
 * that they are given, and recurse no deeper than the tree is high.
 */
#include "resolve/tasks/address_space.h"

#include <sys/mman.h>

enum {
	LOW,
	HIGH,
};

static struct mapping_node *share(struct mapping_node *node)
{
	if (node)
		node->references++;
	return node;
}

static void release(struct mapping_node *node)
{
	if (!node || --node->references)
		return;
	release(node->children[LOW]);
	release(node->children[HIGH]);
	free(node);
}

static struct mapping_node *node_create(const struct mapping *mapping)
{
	struct mapping_node *node = mem_alloc(sizeof(*node));
	*node = (struct mapping_node){ .mapping = *mapping, .references = 1 };
	return node;
}

/** The node itself if no other tree has it, or else a copy that may be changed. */
static struct mapping_node *own(struct mapping_node *node)
{
	if (node->references == 1)
		return node;
	struct mapping_node *copy = node_create(&node->mapping);
	copy->children[LOW] = share(node->children[LOW]);
	copy->children[HIGH] = share(node->children[HIGH]);
	copy->height = node->height;
	node->references--;
	return copy;
}

static uint32_t height(const struct mapping_node *node)
{
	return node ? node->height : 0;
}

static struct mapping_node *measure(struct mapping_node *node)
{
	node->height = 1 + MAX(height(node->children[LOW]), height(node->children[HIGH]));
	return node;
}

/** Puts the child on one side in the place of its parent, which must be owned. */
static struct mapping_node *rotate(struct mapping_node *parent, bool side)
{
	struct mapping_node *child = own(parent->children[side]);
	parent->children[side] = child->children[!side];
	child->children[!side] = measure(parent);
	return measure(child);
}

/** For an owned node whose child on one side may have grown too high. */
static struct mapping_node *balance(struct mapping_node *node, bool side)
{
	struct mapping_node *child = node->children[side];
	if (height(child) <= height(node->children[!side]) + 1)
		return measure(node);
	if (height(child->children[!side]) > height(child->children[side]))
		node->children[side] = rotate(own(child), !side);
	return rotate(node, side);
}

/** One tree of two, and of an owned node that lies between them. */
static struct mapping_node *join(struct mapping_node *low, struct mapping_node *middle,
				 struct mapping_node *high)
{
	if (height(low) > height(high) + 1) {
		low = own(low);
		low->children[HIGH] = join(low->children[HIGH], middle, high);
		return balance(low, HIGH);
	}
	if (height(high) > height(low) + 1) {
		high = own(high);
		high->children[LOW] = join(low, middle, high->children[LOW]);
		return balance(high, LOW);
	}
	middle->children[LOW] = low;
	middle->children[HIGH] = high;
	return measure(middle);
}

struct halves {
	struct mapping_node *low, *high;
};

/** A mapping that spans the address is cut in two. */
static struct halves split(struct mapping_node *node, uint64_t address)
{
	if (!node)
		return (struct halves){ 0 };
	node = own(node);
	struct mapping_node *low = node->children[LOW], *high = node->children[HIGH];
	if (address <= node->mapping.start) {
		struct halves halves = split(low, address);
		return (struct halves){ halves.low, join(halves.high, node, high) };
	}
	if (address >= node->mapping.end) {
		struct halves halves = split(high, address);
		return (struct halves){ join(low, node, halves.low), halves.high };
	}
	struct mapping_node *rest = node_create(&node->mapping);
	rest->mapping.file_offset += address - node->mapping.start;
	rest->mapping.start = node->mapping.end = address;
	return (struct halves){ join(low, node, NULL), join(NULL, rest, high) };
}

void address_space_map(struct address_space *space, const struct mapping *mapping,
		       uint64_t new_version)
{
	if (mapping->start >= mapping->end)
		return;
	struct halves at_start = split(space->root, mapping->start);
	struct halves at_end = split(at_start.high, mapping->end);
	release(at_end.low);
	space->root = join(at_start.low, node_create(mapping), at_end.high);
	space->version = new_version;
}

static const struct mapping *nearest(const struct mapping_node *node, uint64_t address, bool side)
{
	if (!node)
		return NULL;
	if ((node->mapping.start >= address) != side)
		return nearest(node->children[side], address, side);
	const struct mapping *nearer = nearest(node->children[!side], address, side);
	if (nearer)
		return nearer;
	return node->mapping.binary ? &node->mapping : nearest(node->children[side], address, side);
}

const struct mapping *address_space_above(const struct address_space *space, uint64_t address)
{
	return nearest(space->root, address, HIGH);
}

const struct mapping *address_space_below(const struct address_space *space, uint64_t address)
{
	return nearest(space->root, address, LOW);
}

void address_space_filter(struct address_space *space,
			  bool (*test)(const void *context, const struct mapping *mapping),
			  const void *context, uint64_t new_version)
{
	struct mapping_node *kept = NULL;
	bool has_changed = false;
	for (const struct mapping *m = address_space_above(space, 0); m;
	     m = address_space_above(space, m->end))
		if (test(context, m))
			kept = join(kept, node_create(m), NULL);
		else
			has_changed = true;
	release(has_changed ? space->root : kept);
	if (has_changed)
		*space = (struct address_space){ kept, new_version, space->jit };
}

struct address_space address_space_copy(const struct address_space *space)
{
	share(space->root);
	return *space;
}

void address_space_deinit(struct address_space *space)
{
	release(space->root);
	*space = (struct address_space){ 0 };
}

void mapping_build_record(const struct record_builder *b, int32_t pid,
			  const struct mapping *mapping)
{
	struct mmap_record mmap = { pid,
				    pid,
				    mapping->start,
				    mapping->end - mapping->start,
				    mapping->file_offset,
				    mapping->binary->file,
				    PROT_READ | (mapping->executable ? PROT_EXEC : 0),
				    MAP_PRIVATE };
	if (mapping->binary->kind == BINARY_JIT)
		mmap.file = (struct file_identity){ .path = "//anon" };
	record_build_mmap(b, &mmap, PERF_RECORD_MISC_USER);
}
