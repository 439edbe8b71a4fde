#include "format/deferred_chains.h"

#include "tests/support/perf_file.h"
#include "tests/support/unit.h"

#define KERNEL PERF_CONTEXT_KERNEL
#define USER PERF_CONTEXT_USER

static void start(struct perf_file *file)
{
	struct attr attr = { .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
			     .flags = ATTR_SAMPLE_ID_ALL | ATTR_DEFER_CALLCHAIN |
				      ATTR_DEFER_OUTPUT };
	perf_file_add_event(file, attr, 128);
}

static void add_waiting(struct perf_file *file, uint64_t time, uint64_t cookie)
{
	PERF_FILE_ADD(file, RECORD_SAMPLE, time, 4, KERNEL, 0xf0, CONTEXT_USER_DEFERRED, cookie);
}

static void add_user_part(struct perf_file *file, uint64_t time, uint64_t cookie, uint64_t ip)
{
	PERF_FILE_ADD(file, RECORD_CALLCHAIN_DEFERRED, cookie, 2, ip, ip + 1, time);
}

/** The next record has this time and chain, where 0 stands for no chain. */
#define ASSERT_NEXT(trace, time, ...) assert_next(trace, time, (const uint64_t[]){ __VA_ARGS__, 0 })

static void assert_next(struct trace *trace, uint64_t time, const uint64_t *chain)
{
	struct record record;
	assert_true(trace_next(trace, &record));
	assert_int_equal(record.time, time);
	struct cursor c = cursor_of(record.chain.data, record.chain.size, record.big_endian);
	for (; *chain; chain++)
		assert_int_equal(cursor_u64(&c), *chain);
	assert_int_equal(c.left, 0);
}

TEST(samples_get_their_user_parts_and_keep_their_order)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		AUTO_PERF_FILE file = { .events.big_endian = big_endian };
		start(&file);
		add_waiting(&file, 1, 77);
		add_waiting(&file, 2, 88);
		PERF_FILE_ADD(&file, RECORD_SAMPLE, 3, 2, USER, 0x30);
		PERF_FILE_ADD(&file, RECORD_SAMPLE, 4, 3, USER, CONTEXT_USER_DEFERRED, 77);
		add_user_part(&file, 5, 88, 0x20);
		add_waiting(&file, 6, 99);
		add_user_part(&file, 7, 77, 0x10);

		AUTO_TRACE trace = NULL;
		assert_ok(trace_open_bytes(perf_file_finish(&file), &trace));
		ASSERT_NEXT(trace, 1, KERNEL, 0xf0, USER, 0x10, 0x11);
		ASSERT_NEXT(trace, 2, KERNEL, 0xf0, USER, 0x20, 0x21);
		ASSERT_NEXT(trace, 3, 0);
		ASSERT_NEXT(trace, 4, USER, 0x10, 0x11);
		ASSERT_NEXT(trace, 5, 0);
		ASSERT_NEXT(trace, 6, KERNEL, 0xf0, USER);
		ASSERT_NEXT(trace, 7, 0);
		assert_false(trace_next(trace, &(struct record){ 0 }));
	}
}

TEST(waits_that_always_overlap_are_all_met)
{
	AUTO_PERF_FILE file = { 0 };
	start(&file);
	for (uint64_t i = 10; i < 1000; i++) {
		add_waiting(&file, 2 * i, i);
		add_user_part(&file, 2 * i + 1, i - 5, i - 5);
	}
	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(perf_file_finish(&file), &trace));
	for (uint64_t i = 10; i < 995; i++) {
		ASSERT_NEXT(trace, 2 * i, KERNEL, 0xf0, USER, i, i + 1);
		ASSERT_NEXT(trace, 2 * i + 1, 0);
	}
}

TEST(a_wait_is_bounded)
{
	static const uint64_t large[8000] = { 2 };
	AUTO_PERF_FILE file = { 0 };
	start(&file);
	add_waiting(&file, 1, 77);
	while (file.records.size < MAX_DEFERRED_BYTES + sizeof(large))
		perf_file_add_words(&file, RECORD_SAMPLE, large, ARRAY_SIZE(large));
	add_user_part(&file, 3, 77, 0x10);
	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(perf_file_finish(&file), &trace));
	ASSERT_NEXT(trace, 1, KERNEL, 0xf0, USER);
	ASSERT_NEXT(trace, 2, 0);
}

RUN_TESTS(cmocka_unit_test(samples_get_their_user_parts_and_keep_their_order),
	  cmocka_unit_test(waits_that_always_overlap_are_all_met),
	  cmocka_unit_test(a_wait_is_bounded))
