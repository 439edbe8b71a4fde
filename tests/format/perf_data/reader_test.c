#include "tests/support/perf_file.h"
#include "tests/support/unit.h"

static size_t count_samples(struct trace *trace)
{
	size_t count = 0;
	for (struct record record; trace_next(trace, &record);)
		count += record.type == RECORD_SAMPLE && record.event;
	return count;
}

/** `damage` is part of what must be noted, or NULL if nothing may be. */
static void assert_reads(struct span bytes, size_t samples, const char *damage)
{
	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(bytes, &trace));
	assert_int_equal(count_samples(trace), samples);
	AUTO_FREE char *noted = trace_describe_damage(trace);
	if (damage ? !noted || !strstr(noted, damage) : !!noted)
		fail_msg("the damage is: %s", noted ?: "none");
}

static void add_u32s(struct perf_file *file, unsigned bit, uint32_t first, uint32_t second)
{
	buffer_add_u32(&file->features[bit], first, file->events.big_endian);
	buffer_add_u32(&file->features[bit], second, file->events.big_endian);
}

static void add_build_id(struct perf_file *file, bool with_pid, const char *path)
{
	struct buffer *out = &file->features[FEATURE_BUILD_ID];
	buffer_add_u32(out, 0, false);
	buffer_add_u16(out, PERF_RECORD_MISC_USER, file->events.big_endian);
	buffer_add_u16(out, 96 + 4 * with_pid, file->events.big_endian);
	buffer_add_repeated(out, 0xff, 4 * with_pid);
	buffer_add_repeated(out, 0xab, 24);
	buffer_add_text(out, path);
	buffer_add_repeated(out, 0, 64 - strlen(path));
}

/** Two grouped events with ten samples, and a few features. */
static void make_usual(struct perf_file *file)
{
	perf_file_add_clock(file);
	perf_file_add_clock(file);
	for (uint64_t i = 0; i < 10; i++)
		perf_file_add_sample(file, 1 + i % 2, 0x1000, 100 + i);
	add_build_id(file, true, "/bin/new");
	add_build_id(file, false, "/bin/old");
	perf_file_add_text(file, FEATURE_HOSTNAME, "box");
	perf_file_add_text(file, FEATURE_VERSION, "3.2");
	add_u32s(file, FEATURE_EVENT_DESC, 2, 0);
	for (int i = 0; i < 2; i++) {
		buffer_add_u32(&file->features[FEATURE_EVENT_DESC], 0, false);
		perf_file_add_text(file, FEATURE_EVENT_DESC, i ? "second" : "first");
	}
	buffer_add_u32(&file->features[FEATURE_GROUP_DESC], 1, file->events.big_endian);
	perf_file_add_text(file, FEATURE_GROUP_DESC, "pair");
	add_u32s(file, FEATURE_GROUP_DESC, 0, 2);
	for (uint64_t word = 1; word <= 3; word++)
		buffer_add_u64(&file->features[FEATURE_CLOCK_DATA], word, file->events.big_endian);
	buffer_add_text(&file->features[77], "unknown");
}

TEST(features_are_read_from_any_kind_of_machine)
{
	for (int kind = 0; kind < 4; kind++) {
		AUTO_PERF_FILE file = { .events.big_endian = kind & 1, .narrow_bitmap = kind & 2 };
		make_usual(&file);
		AUTO_TRACE trace = NULL;
		assert_ok(trace_open_bytes(perf_file_finish(&file), &trace));
		const struct trace_info *info = &trace->info;
		struct event **events = info->events.all.items;
		assert_string_equal(info->hostname, "box");
		assert_string_equal(info->recorder, "perf 3.2");
		assert_string_equal(events[1]->name, "second");
		assert_ptr_equal(events[1]->leader, events[0]);
		assert_string_equal(events[0]->group_name, "pair");
		assert_true(info->wall_ns == 2 && info->clock_ns == 3);
		assert_string_equal(info->build_ids.items[0].path, "/bin/new");
		assert_string_equal(info->build_ids.items[1].path, "/bin/old");
		assert_int_equal(info->build_ids.items[1].build_id.bytes[0], 0xab);
		assert_int_equal(vector_last(&info->perf_features)->bit, 77);
		assert_int_equal(count_samples(trace), 10);
		assert_int_equal(trace->damage.count, 0);
	}
}

TEST(attrs_may_have_any_size)
{
	for (size_t size = 64; size <= 200; size += 8) {
		AUTO_PERF_FILE file = { 0 };
		for (int i = 0; i < 2; i++)
			perf_file_add_event(
				&file, (struct attr){ .sample_type = PERF_FILE_SAMPLE_TYPE }, size);
		perf_file_add_sample(&file, 2, 0, 1);
		assert_reads(perf_file_finish(&file), 1, NULL);
	}
}

TEST(the_first_version_has_no_bitmap_and_its_magic_no_byte_order)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		AUTO_PERF_FILE file = { .events.big_endian = big_endian };
		make_usual(&file);
		struct span bytes = perf_file_finish(&file);
		memcpy(file.bytes.data, "PERFFILE", 8);
		store_u64(file.bytes.data + 8, 72, big_endian);
		assert_reads(bytes, 10, NULL);
	}
}

static void add_piped_attr(struct perf_file *file, uint64_t id)
{
	perf_file_add_clock(file);
	AUTO_BUFFER body = { 0 };
	buffer_add_span(&body, (*vector_last(&file->events.all))->raw_attr);
	buffer_add_u64(&body, id, file->events.big_endian);
	perf_file_add_record(file, RECORD_HEADER_ATTR, buffer_span(&body));
}

static void make_pipe(struct perf_file *file)
{
	add_piped_attr(file, 1);
	PERF_FILE_ADD(file, RECORD_HEADER_FEATURE, 32);
	perf_file_add_sample(file, 1, 0, 5);
	add_piped_attr(file, 2);
	PERF_FILE_ADD(file, RECORD_EVENT_UPDATE, EVENT_UPDATE_NAME, 2, 0x7878787878787878);
	PERF_FILE_ADD(file, RECORD_EVENT_UPDATE, EVENT_UPDATE_SCALE, 2, 0x3fe0000000000000);
	size_t start = file->records.size;
	perf_file_add_sample(file, 2, 0, 6);
	perf_file_compress(file, start, RECORD_COMPRESSED2, 20);
}

TEST(a_pipe_may_add_an_event_late)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		AUTO_PERF_FILE file = { .events.big_endian = big_endian };
		make_pipe(&file);
		AUTO_TRACE trace = NULL;
		assert_ok(trace_open_bytes(perf_file_finish_pipe(&file), &trace));
		assert_int_equal(trace->info.events.all.count, 2);
		assert_string_equal(trace->info.events.all.items[0]->name, "cpu-clock");
		assert_string_equal(trace->info.events.all.items[1]->name, "xxxxxxxx");
		assert_true(trace->info.events.all.items[1]->scale == 0.5);
		assert_int_equal(trace->info.perf_features.count, 0);
		assert_int_equal(count_samples(trace), 2);
	}
}

TEST(an_aux_payload_is_part_of_its_record)
{
	AUTO_PERF_FILE file = { 0 };
	perf_file_add_clock(&file);
	PERF_FILE_ADD(&file, RECORD_AUXTRACE, 100000, 0, 0, 0, 0);
	buffer_add_repeated(&file.records, 0, 100000);
	PERF_FILE_ADD(&file, 99, 1);
	AUTO_TRACE trace = NULL;
	struct record record;
	assert_ok(trace_open_bytes(perf_file_finish(&file), &trace));
	assert_true(trace_next(trace, &record) && record.size == 100048);
	assert_true(trace_next(trace, &record) && record.type == 99);
	assert_false(trace_next(trace, &record));
}

TEST(a_killed_recording_gives_every_whole_record)
{
	AUTO_PERF_FILE file = { 0 };
	make_usual(&file);
	struct span bytes = perf_file_finish(&file);
	bytes.size = load_u64(bytes.data + 40, false) + file.records.size;
	store_u64(file.bytes.data + 48, 0, false);
	assert_reads(bytes, 10, "never finished");
	bytes.size--;
	assert_reads(bytes, 9, "a record is cut short");
}

TEST(a_finished_file_may_have_no_records)
{
	AUTO_PERF_FILE file = { 0 };
	make_usual(&file);
	file.records.size = 0;
	assert_reads(perf_file_finish(&file), 0, NULL);
}

TEST(a_cut_anywhere_is_refused_or_noted)
{
	AUTO_PERF_FILE file = { 0 };
	make_usual(&file);
	struct span whole = perf_file_finish(&file);
	size_t data_at = load_u64(whole.data + 40, false);
	for (size_t size = 1; size < whole.size; size++) {
		struct span bytes = { whole.data, size };
		struct trace *trace;
		if (size < data_at)
			assert_fails(trace_open_bytes(bytes, &trace), "cut short");
		else
			assert_reads(bytes, MIN((size - data_at) / 40, 10), "cut");
	}
}

TEST(no_flipped_bit_gives_more_than_there_was)
{
	for (int is_pipe = 0; is_pipe < 2; is_pipe++) {
		AUTO_PERF_FILE file = { 0 };
		(is_pipe ? make_pipe : make_usual)(&file);
		struct span bytes =
			is_pipe ? perf_file_finish_pipe(&file) : perf_file_finish(&file);
		uint64_t seed = 1;
		for (size_t at = 0; at < bytes.size; at++) {
			uint8_t bit = 1 << random_below(&seed, 8);
			AUTO_TRACE trace = NULL;
			file.bytes.data[at] ^= bit;
			error_destroy(trace_open_bytes(bytes, &trace));
			assert_in_range(trace ? count_samples(trace) : 0, 0, 10);
			file.bytes.data[at] ^= bit;
		}
	}
}

TEST(damage_among_the_records_keeps_those_before_it)
{
	AUTO_PERF_FILE file = { 0 };
	make_usual(&file);
	memset(file.records.data + 160, 0, 8);
	assert_reads(perf_file_finish(&file), 4, "the last 240 bytes of records are lost");

	file.records.size = 160;
	PERF_FILE_ADD(&file, RECORD_COMPRESSED, 1, 2, 3);
	assert_reads(perf_file_finish(&file), 4, "compressed records are damaged");
}

TEST(a_small_file_that_inflates_enormously_is_stopped)
{
	AUTO_PERF_FILE file = { 0 };
	perf_file_add_clock(&file);
	perf_file_add_text(&file, FEATURE_HOSTNAME, "box");
	for (int i = 0; i < 1 << 20; i++)
		perf_file_add_record(&file, RECORD_SWITCH, (struct span){ 0 });
	perf_file_add_sample(&file, 1, 0, 1);
	perf_file_compress(&file, 0, RECORD_COMPRESSED, 60000);
	assert_reads(perf_file_finish(&file), 0, "inflate beyond the limit");
}

RUN_TESTS(cmocka_unit_test(features_are_read_from_any_kind_of_machine),
	  cmocka_unit_test(attrs_may_have_any_size),
	  cmocka_unit_test(the_first_version_has_no_bitmap_and_its_magic_no_byte_order),
	  cmocka_unit_test(a_pipe_may_add_an_event_late),
	  cmocka_unit_test(an_aux_payload_is_part_of_its_record),
	  cmocka_unit_test(a_killed_recording_gives_every_whole_record),
	  cmocka_unit_test(a_finished_file_may_have_no_records),
	  cmocka_unit_test(a_cut_anywhere_is_refused_or_noted),
	  cmocka_unit_test(no_flipped_bit_gives_more_than_there_was),
	  cmocka_unit_test(damage_among_the_records_keeps_those_before_it),
	  cmocka_unit_test(a_small_file_that_inflates_enormously_is_stopped))
