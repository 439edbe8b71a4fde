#include "base/file.h"
#include "kernel/sample.h"
#include "tests/support/perf_file.h"
#include "tests/support/unit.h"

/** Each sample's ip is its place in the file, so that the order of equal times shows. */
static void assert_sorted(struct span bytes, uint64_t expected)
{
	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(bytes, &trace));
	uint64_t count = 0, sum = 0, time = 0, place = 0;
	for (struct record record; trace_next(trace, &record); count++) {
		struct sample_fields fields;
		assert_true(record.type == RECORD_SAMPLE && sample_decode(&record, &fields));
		assert_true(record.time > time || (record.time == time && fields.ip > place));
		time = record.time;
		sum += place = fields.ip;
	}
	assert_int_equal(count, expected);
	assert_int_equal(sum, expected * (expected - 1) / 2);
	assert_int_equal(trace->damage.count, 0);
	assert_in_range(trace->bytes_read, bytes.size * 9 / 10, bytes.size);
}

/** Drains rings as perf does: one after another, while time goes on. Returns the sample count. */
static uint64_t add_passes(struct perf_file *file, bool rounds, uint32_t compression)
{
	uint64_t seed = 1, count = 0, now = 1, drained[5] = { 1, 1, 1, 1, 1 };
	for (int pass = 0; pass < 40; pass++) {
		uint64_t pause = 1 + random_below(&seed, pass % 4 ? 30 : 3000);
		for (size_t ring = 0; ring < ARRAY_SIZE(drained); ring++) {
			size_t start = file->records.size;
			for (now += pause; drained[ring] < now;
			     drained[ring] += random_below(&seed, 20))
				perf_file_add_sample(file, 1 + ring % 2, count++, drained[ring]);
			if (compression)
				perf_file_compress(file, start, compression,
						   1 + random_below(&seed, 3000));
		}
		if (rounds)
			perf_file_add_round(file);
	}
	return count;
}

TEST(rings_are_merged_in_every_kind_of_file)
{
	static const uint32_t compressions[] = { 0, RECORD_COMPRESSED, RECORD_COMPRESSED2 };
	for (unsigned kind = 0; kind < 4 * ARRAY_SIZE(compressions); kind++) {
		AUTO_PERF_FILE file = { .events.big_endian = kind & 1 };
		perf_file_add_clock(&file);
		perf_file_add_clock(&file);
		uint64_t count = add_passes(&file, kind & 2, compressions[kind / 4]);
		assert_true(count > 30000);
		assert_sorted(perf_file_finish(&file), count);
	}
}

TEST(a_ring_that_was_written_backward_is_sorted)
{
	AUTO_PERF_FILE file = { 0 };
	perf_file_add_clock(&file);
	for (uint64_t i = 0; i < 20000; i++)
		perf_file_add_sample(&file, 1, i, 20000 - i);
	assert_sorted(perf_file_finish(&file), 20000);
}

/** Samples show as their times, and mappings as their paths. */
static void assert_order(struct perf_file *file, const char *expected)
{
	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(perf_file_finish(file), &trace));
	AUTO_BUFFER order = { 0 };
	struct mmap_record mmap;
	for (struct record record; trace_next(trace, &record);) {
		if (record.type == RECORD_MMAP2 && record_decode_mmap(&record, &mmap))
			buffer_add_text(&order, mmap.file.path);
		else
			buffer_add_decimal(&order, record.time);
	}
	assert_string_equal(buffer_text(&order), expected);
}

/** The inverse: digits are samples, letters mappings without a time, and `|` ends a round. */
static void add_script(struct perf_file *file, const char *script)
{
	for (; *script; script++) {
		if (*script == '|')
			perf_file_add_round(file);
		else if (*script <= '9')
			perf_file_add_sample(file, 1, 0, *script - '0');
		else
			perf_file_add_mmap(
				file, (struct mmap_record){ .file.path = (char[2]){ *script } }, 0);
	}
}

TEST(records_made_up_at_the_end_come_first)
{
	AUTO_PERF_FILE file = { 0 };
	perf_file_add_clock(&file);
	add_script(&file, "a135|246bc");
	assert_order(&file, "abc123456");
}

TEST(without_sample_id_all_side_band_stays_beside_its_neighbours)
{
	AUTO_PERF_FILE file = { 0 };
	perf_file_add_event(&file, (struct attr){ .sample_type = PERF_FILE_SAMPLE_TYPE }, 64);
	add_script(&file, "a14b7cd25e|8f");
	assert_order(&file, "a1cd24b5e78f");
}

TEST(events_may_have_their_time_in_different_places)
{
	AUTO_PERF_FILE file = { 0 };
	perf_file_add_clock(&file);
	struct attr attr = { .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME,
			     .flags = ATTR_SAMPLE_ID_ALL };
	perf_file_add_event(&file, attr, 128);
	add_script(&file, "14");
	PERF_FILE_ADD(&file, RECORD_SAMPLE, 2, 3);
	add_script(&file, "2");
	assert_order(&file, "1234");
}

static uint64_t resident_file_kib(void)
{
	AUTO_FREE char *status = file_read_text("/proc/self/status");
	// A memfd counts as shared memory.
	return strtoull(strstr(status, "RssShmem:") + strlen("RssShmem:"), NULL, 10);
}

TEST(a_large_file_without_rounds_is_not_kept_resident)
{
	enum {
		COUNT = 3000
	};
	static uint64_t words[4000] = { 1 };
	AUTO_PERF_FILE file = { 0 };
	perf_file_add_clock(&file);
	for (uint64_t i = 0; i < COUNT; i++) {
		words[3] = 1 + i / 100 * 50 + i % 50;
		perf_file_add_words(&file, RECORD_SAMPLE, words, ARRAY_SIZE(words));
	}
	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(perf_file_finish(&file), &trace));
	uint64_t count = 0;
	for (struct record record; trace_next(trace, &record);)
		if (count++ % 100 == 0)
			assert_in_range(resident_file_kib(), 0, 56 << 10);
	assert_int_equal(count, COUNT);
}

RUN_TESTS(cmocka_unit_test(rings_are_merged_in_every_kind_of_file),
	  cmocka_unit_test(a_ring_that_was_written_backward_is_sorted),
	  cmocka_unit_test(records_made_up_at_the_end_come_first),
	  cmocka_unit_test(without_sample_id_all_side_band_stays_beside_its_neighbours),
	  cmocka_unit_test(events_may_have_their_time_in_different_places),
	  cmocka_unit_test(a_large_file_without_rounds_is_not_kept_resident))
