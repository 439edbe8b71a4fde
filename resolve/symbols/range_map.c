#include "resolve/symbols/range_map.h"

/* One pass of a radix sort, by the byte of the start that `shift` selects. */
static void distribute(const struct range *from, struct range *to, size_t count, unsigned shift)
{
	size_t next[257] = { 0 };
	for (size_t i = 0; i < count; i++)
		next[(from[i].start >> shift & 0xff) + 1]++;
	for (size_t digit = 1; digit < 256; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[from[i].start >> shift & 0xff]++] = from[i];
}

void range_map_sort(struct range_map *map)
{
	struct range *items = map->ranges.items;
	size_t count = map->ranges.count;
	uint64_t varying_bits = 0;
	bool sorted = true;
	for (size_t i = 1; i < count; i++) {
		varying_bits |= items[i].start ^ items[0].start;
		sorted &= items[i - 1].start <= items[i].start;
	}
	if (sorted)
		return;

	AUTO_FREE struct range *spare = mem_resize(NULL, count, sizeof(*spare));
	for (unsigned shift = 0; shift < 64; shift += 8) {
		if (!(varying_bits >> shift & 0xff))
			continue;
		distribute(items, spare, count, shift);
		map->ranges.items = spare;
		spare = items;
		items = map->ranges.items;
	}
	map->ranges.capacity = count;
}

static bool is_disjoint(const struct range_map *map)
{
	for (size_t i = 1; i < map->ranges.count; i++)
		if (map->ranges.items[i - 1].end > map->ranges.items[i].start)
			return false;
	return true;
}

void range_map_finish(struct range_map *map)
{
	range_map_sort(map);
	if (is_disjoint(map))
		return;

	// Sweeps upwards. Up to the next start, each stretch goes to the newest range still open.
	struct range_map flat = { 0 };
	AUTO_VECTOR(const struct range *) open = { 0 };
	vector_for_each(range, &map->ranges) {
		vector_push(&open, range);
		uint64_t at = range->start;
		uint64_t limit = range == vector_last(&map->ranges) ? UINT64_MAX : range[1].start;
		while (open.count && at < limit) {
			const struct range *top = *vector_last(&open);
			range_map_add(&flat, at, MIN(top->end, limit), top->id);
			at = MAX(at, top->end);
			open.count -= top->end <= limit;
		}
	}
	range_map_deinit(map);
	*map = flat;
	assert(is_disjoint(map));
}

uint32_t range_map_find(const struct range_map *map, uint64_t address)
{
	const struct range *items = map->ranges.items;
	size_t below = BISECT(items, map->ranges.count, range, range->start <= address);
	return below && address < items[below - 1].end ? items[below - 1].id : 0;
}

void range_map_deinit(struct range_map *map)
{
	vector_deinit(&map->ranges);
}
