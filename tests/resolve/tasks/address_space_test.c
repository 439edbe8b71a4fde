#include "tests/support/unit.h"

#include "resolve/tasks/address_space.h"

enum {
	SPACES = 4,
	ADDRESSES = 256,
};

static struct binary binary;

/** Checks the tree's balance on the way. */
static uint32_t height_of(const struct mapping_node *node)
{
	if (!node)
		return 0;
	uint32_t low = height_of(node->children[0]), high = height_of(node->children[1]);
	assert_true(low <= high + 1 && high <= low + 1);
	return 1 + MAX(low, high);
}

/** `offsets` has the file offset of each address, or 0 where nothing is mapped. */
static void assert_holds(const struct address_space *space, const uint64_t *offsets)
{
	const struct mapping *below = NULL;
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const struct mapping *m = address_space_find(space, address);
		assert_int_equal(m ? m->file_offset + address - m->start : 0, offsets[address]);
		if (!m || m == below)
			continue;
		assert_ptr_equal(address_space_below(space, address), below);
		assert_ptr_equal(address_space_above(space, below ? below->end : 0), m);
		below = m;
	}
	assert_null(address_space_above(space, below ? below->end : 0));
	height_of(space->root);
}

TEST(random_maps_holes_and_copies_agree_with_a_plain_array)
{
	struct address_space spaces[SPACES] = { 0 };
	uint64_t offsets[SPACES][ADDRESSES] = { 0 }, seed = 1;
	for (uint64_t step = 1; step < 2000; step++) {
		size_t i = random_below(&seed, SPACES), other = random_below(&seed, 10 * SPACES);
		if (other < SPACES && other != i) {
			address_space_deinit(&spaces[i]);
			spaces[i] = address_space_copy(&spaces[other]);
			memcpy(offsets[i], offsets[other], sizeof(offsets[i]));
		}
		struct mapping m = { .start = random_below(&seed, ADDRESSES),
				     .file_offset = step * ADDRESSES,
				     .binary = step % 7 ? &binary : NULL };
		uint64_t size = random_below(&seed, step % 50 ? 6 : ADDRESSES);
		m.end = MIN(m.start + size, ADDRESSES);
		address_space_map(&spaces[i], &m, step);
		for (uint64_t address = m.start; address < m.end; address++)
			offsets[i][address] = m.binary ? m.file_offset + address - m.start : 0;
		assert_holds(&spaces[step % SPACES], offsets[step % SPACES]);
	}
	for (size_t i = 0; i < SPACES; i++)
		address_space_deinit(&spaces[i]);
}

RUN_TESTS(cmocka_unit_test(random_maps_holes_and_copies_agree_with_a_plain_array))
