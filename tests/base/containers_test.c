#include "tests/support/unit.h"

#include "base/heap.h"
#include "base/queue.h"
#include "base/string_pool.h"

TEST(hash_map_agrees_with_an_array_under_random_changes)
{
	enum {
		KEYS = 500
	};
	uint32_t expected[KEYS] = { 0 };
	AUTO_HASH_MAP map = { 0 };
	uint64_t seed = 1;
	for (uint32_t step = 1; step < 50000; step++) {
		uint64_t key = random_below(&seed, KEYS);
		assert_int_equal(hash_map_get(&map, key / 4, key % 4), expected[key]);
		expected[key] = random_below(&seed, 3) ? step : 0;
		if (expected[key])
			hash_map_set(&map, key / 4, key % 4, step);
		else
			hash_map_remove(&map, key / 4, key % 4);
	}
	size_t present = 0;
	for (size_t key = 0; key < KEYS; key++)
		present += !!expected[key];
	assert_int_equal(map.count, present);
}

static bool is_less(const unsigned *a, const unsigned *b)
{
	return *a < *b;
}

TEST(heap_gives_its_least_item_under_random_changes)
{
	unsigned copies[64] = { 0 }; // of each value
	AUTO_VECTOR(unsigned) heap = { 0 };
	uint64_t seed = 1;
	for (unsigned step = 0; step < 20000; step++) {
		unsigned value = random_below(&seed, ARRAY_SIZE(copies)), least = 0;
		unsigned change = heap.count ? random_below(&seed, 3) : 0;
		if (heap.count) {
			while (!copies[least])
				least++;
			assert_int_equal(heap.items[0], least);
		}
		if (change == 0)
			heap_push(&heap, value, is_less);
		else if (change == 1)
			heap_replace_first(&heap, value, is_less);
		else
			heap_remove_first(&heap, is_less);
		copies[value] += change != 2;
		copies[least] -= change != 0;
	}
}

TEST(string_pool_numbers_distinct_strings_in_order)
{
	struct string_pool pool = { 0 };
	assert_int_equal(string_pool_add(&pool, NULL), 0);
	assert_int_equal(string_pool_add(&pool, "a"), 1);
	assert_int_equal(string_pool_add(&pool, ""), 2);
	assert_int_equal(string_pool_add_bytes(&pool, "a\0b", 3), 3);
	assert_int_equal(string_pool_add(&pool, "a"), 1);
	assert_int_equal(string_pool_find(&pool, "b"), 0);
	assert_int_equal(string_pool_span(&pool, 3).size, 3);
	assert_string_equal(string_pool_text(&pool, 1), "a");
	string_pool_deinit(&pool);
}

static int numbers[2000];

static void *push_numbers(void *queue)
{
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		queue_push(queue, &numbers[i]);
	queue_close(queue);
	return NULL;
}

TEST(queue_keeps_order_between_threads)
{
	struct queue queue;
	queue_init(&queue, 3);
	pthread_t thread = thread_start("push", push_numbers, &queue);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		assert_ptr_equal(queue_pop(&queue), &numbers[i]);
	assert_null(queue_pop(&queue));
	pthread_join(thread, NULL);
	queue_deinit(&queue);
}

RUN_TESTS(cmocka_unit_test(hash_map_agrees_with_an_array_under_random_changes),
	  cmocka_unit_test(heap_gives_its_least_item_under_random_changes),
	  cmocka_unit_test(string_pool_numbers_distinct_strings_in_order),
	  cmocka_unit_test(queue_keeps_order_between_threads))
