#include "resolve/symbols/range_map.h"

#include "tests/support/unit.h"

static uint32_t search_all(const struct range *ranges, size_t count, uint64_t address)
{
	const struct range *best = NULL;
	for (const struct range *range = ranges; range < ranges + count; range++)
		if (range->start <= address && address < range->end &&
		    (!best || range->start >= best->start))
			best = range;
	return best ? best->id : 0;
}

TEST(overlapping_ranges_give_the_one_that_starts_last)
{
	uint64_t seed = 1;
	for (unsigned round = 0; round < 200; round++) {
		struct range ranges[40];
		struct range_map map = { 0 };
		size_t count = random_below(&seed, ARRAY_SIZE(ranges));
		uint64_t base = round % 2 ? UINT64_MAX - 400 : BIT(32) - 100;
		for (size_t i = 0; i < count; i++) {
			uint64_t start = base + random_below(&seed, 300);
			ranges[i] =
				(struct range){ start, start + random_below(&seed, round / 2 + 1),
						i + 1 };
			range_map_add(&map, ranges[i].start, ranges[i].end, ranges[i].id);
		}
		range_map_finish(&map);
		for (uint64_t address = base - 1; address != base + 401; address++)
			assert_int_equal(range_map_find(&map, address),
					 search_all(ranges, count, address));
		range_map_deinit(&map);
	}
}

RUN_TESTS(cmocka_unit_test(overlapping_ranges_give_the_one_that_starts_last))
