#include "resolve/symbols/jit_index.h"

enum {
	FIRST_PART_SIZE = 256 << 10,
	MOST_PARTS = 2048,
	NEAR = 64 << 10, // code within this distance of a range joins it
};

bool code_addresses_meet(const code_addresses *addresses, struct code_range range)
{
	if (!addresses)
		return true;
	size_t below = BISECT(addresses->items, addresses->count, address, *address < range.first);
	return below < addresses->count && addresses->items[below] <= range.last;
}

static uint64_t distance(struct code_range a, struct code_range b)
{
	return a.last < b.first ? b.first - a.last : b.last < a.first ? a.first - b.last : 0;
}

static void cover(struct jit_part *part, struct code_range code)
{
	struct code_range *nearest = part->ranges;
	for (unsigned i = 1; i < part->range_count; i++)
		if (distance(part->ranges[i], code) < distance(*nearest, code))
			nearest = &part->ranges[i];
	if (!part->range_count ||
	    (part->range_count < JIT_PART_RANGES && distance(*nearest, code) > NEAR))
		part->ranges[part->range_count++] = code;
	else
		*nearest = (struct code_range){ MIN(nearest->first, code.first),
						MAX(nearest->last, code.last) };
}

static void join_pairs(struct jit_index *index)
{
	struct jit_part *parts = index->parts.items;
	index->parts.count /= 2;
	index->doublings++;
	for (size_t i = 0; i < index->parts.count; i++) {
		struct jit_part joined = parts[2 * i];
		const struct jit_part *next = &parts[2 * i + 1];
		joined.start = MIN(joined.start, next->start);
		joined.end = next->end;
		for (unsigned range = 0; range < next->range_count; range++)
			cover(&joined, next->ranges[range]);
		parts[i] = joined;
	}
}

void jit_index_add(struct jit_index *index, size_t start, size_t end, struct code_range code)
{
	size_t part_size = (size_t)FIRST_PART_SIZE << index->doublings;
	if (!index->parts.count || end - vector_last(&index->parts)->start > part_size) {
		if (index->parts.count == MOST_PARTS)
			join_pairs(index);
		vector_push(&index->parts, (struct jit_part){ start });
	}
	struct jit_part *part = vector_last(&index->parts);
	part->start = MIN(part->start, start);
	part->end = end;
	cover(part, code);
}

static bool may_name(const struct jit_part *part, const code_addresses *addresses)
{
	for (unsigned i = 0; i < part->range_count; i++)
		if (code_addresses_meet(addresses, part->ranges[i]))
			return true;
	return false;
}

void jit_index_search(const struct jit_index *index, const struct wanted_code *wanted,
		      struct jit_part_reader reader)
{
	AUTO_FREE code_addresses open = { 0 };
	vector_for_each(address, &wanted->fresh)
		vector_push(&open, *address);
	for (size_t i = index->parts.count; open.count && i--;) {
		if (!may_name(&index->parts.items[i], &open))
			continue;
		reader.read(reader.context, &index->parts.items[i], &open);
		size_t kept = 0;
		vector_for_each(address, &open)
			if (reader.has_times
				    ? !jit_table_has_code_by(reader.table, *address, wanted->since)
				    : !jit_table_is_ambiguous(reader.table, *address))
				open.items[kept++] = *address;
		open.count = kept;
	}
}

void jit_index_deinit(struct jit_index *index)
{
	vector_deinit(&index->parts);
	*index = (struct jit_index){ 0 };
}
