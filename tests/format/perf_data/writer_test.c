#include "format/perf_data/writer.h"

#include <sys/mman.h>

#include "base/file.h"
#include "tests/support/perf_file.h"
#include "tests/support/unit.h"

/** Returns how many records were left out. */
static size_t write_copy(struct trace *trace, bool as_pipe, struct buffer *bytes)
{
	AUTO_CLOSE int fd = memfd_create("copy", MFD_CLOEXEC);
	struct stream stream;
	stream_init(&stream, fd, "the copy", COMPRESS_NONE);
	CLEANUP(perf_writer_destroy_at) struct perf_writer *writer = NULL;
	assert_ok(perf_writer_create(trace, &stream, as_pipe, &writer));
	size_t left_out = 0;
	for (struct record record; trace_next(trace, &record);)
		left_out += !perf_writer_add(writer, &record);
	buffer_add_span(bytes, perf_writer_finish(writer));
	assert_ok(stream_finish(&stream));
	lseek(fd, 0, SEEK_SET);
	assert_true(file_read_all(fd, bytes));
	return left_out;
}

static void describe(struct trace_info *info)
{
	struct event **events = info->events.all.items;
	info->hostname = "box";
	info->recorder = "xrec 1";
	info->cpu_count = 6;
	vector_push(&info->command, "xrec");
	vector_push(&info->build_ids, (struct listed_build_id){ "/a", build_id_of("12345678", 8) });
	events[1]->name = "second";
	events[1]->unit = "msec";
	events[1]->scale = 0.25;
	event_join_group(events[0], events[0]);
	event_join_group(events[1], events[0]);
}

static void assert_described(const struct trace_info *info)
{
	struct event **events = info->events.all.items;
	assert_string_equal(info->hostname, "box");
	assert_string_equal(info->recorder, "xrec 1");
	assert_int_equal(info->cpu_count, 6);
	assert_string_equal(info->command.items[0], "xrec");
	assert_int_equal(info->build_ids.items[0].build_id.size, 8);
	assert_string_equal(events[1]->name, "second");
	assert_string_equal(events[1]->unit, "msec");
	assert_true(events[1]->scale == 0.25);
	assert_ptr_equal(events[1]->leader, events[0]);
	assert_null(events[0]->group_name);
}

TEST(a_copy_has_the_same_records_and_descriptors)
{
	for (int kind = 0; kind < 4; kind++) {
		AUTO_PERF_FILE file = { .events.big_endian = kind & 1 };
		perf_file_add_clock(&file);
		perf_file_add_clock(&file);
		PERF_FILE_ADD(&file, RECORD_AUXTRACE, 8, 0, 0, 0, 0);
		buffer_add(&file.records, "payload", 8);
		for (uint64_t i = 1; i < 20000; i++)
			perf_file_add_sample(&file, 1 + i % 2, i, i);
		size_t kept = file.records.size;
		PERF_FILE_ADD(&file, RECORD_BPF_METADATA, 0);

		AUTO_TRACE trace = NULL;
		AUTO_TRACE copy = NULL;
		AUTO_BUFFER bytes = { 0 };
		assert_ok(trace_open_bytes(perf_file_finish(&file), &trace));
		describe(&trace->info);
		assert_int_equal(write_copy(trace, kind & 2, &bytes), 1);
		assert_ok(trace_open_bytes(buffer_span(&bytes), &copy));
		assert_described(&copy->info);
		assert_int_equal(copy->info.events.all.items[0]->attr.size, kind & 2 ? 128 : 64);

		bytes.size = 0;
		for (struct record record; trace_next(copy, &record);)
			if (record.type != RECORD_EVENT_UPDATE)
				buffer_add(&bytes, record.bytes, record.size);
		assert_int_equal(bytes.size, kept);
		assert_memory_equal(bytes.data, file.records.data, kept);
		assert_int_equal(copy->damage.count, 0);
	}
}

TEST(the_index_of_aux_records_points_at_them)
{
	AUTO_PERF_FILE file = { 0 };
	perf_file_add_clock(&file);
	PERF_FILE_ADD(&file, RECORD_AUXTRACE_INFO, 1);
	for (uint64_t i = 0; i < 3; i++) {
		PERF_FILE_ADD(&file, RECORD_AUXTRACE, 200000, i, 0, 0, 0);
		buffer_add_repeated(&file.records, 0, 200000);
	}
	AUTO_TRACE trace = NULL;
	AUTO_BUFFER bytes = { 0 };
	assert_ok(trace_open_bytes(perf_file_finish(&file), &trace));
	write_copy(trace, false, &bytes);
	// It is the last feature here.
	struct cursor index = cursor_of(bytes.data + bytes.size - 56, 56, false);
	assert_int_equal(cursor_u64(&index), 3);
	for (uint64_t i = 0; i < 3; i++) {
		const uint8_t *record = bytes.data + cursor_u64(&index);
		assert_int_equal(load_u32(record, false), RECORD_AUXTRACE);
		assert_int_equal(load_u64(record + 16, false), i);
		assert_int_equal(cursor_u64(&index), PERF_AUXTRACE_SIZE);
	}
}

TEST(stored_names_give_build_ids_unless_a_path_had_two)
{
	static const struct file_identity files[] = { { "/once", .inode = 1 },
						      { "/twice", .inode = 2 },
						      { "/twice", .inode = 3 } };
	AUTO_PERF_FILE file = { 0 };
	perf_file_add_clock(&file);
	for (size_t i = 0; i < 6; i++)
		perf_file_add_mmap(&file, (struct mmap_record){ .file = files[i % 3] }, 1 + i);
	AUTO_TRACE trace = NULL;
	AUTO_TRACE copy = NULL;
	AUTO_BUFFER bytes = { 0 };
	assert_ok(trace_open_bytes(perf_file_finish(&file), &trace));
	for (size_t i = 0; i < 3; i++) {
		struct stored_names *names = name_store_add(&trace->names, &files[i]);
		names->build_id = build_id_of(&"abc"[i], 1);
		names->quality = NAMES_FUNCTIONS;
	}
	write_copy(trace, false, &bytes);
	assert_ok(trace_open_bytes(buffer_span(&bytes), &copy));
	assert_int_equal(copy->info.build_ids.count, 1);
	assert_string_equal(copy->info.build_ids.items[0].path, "/once");
	assert_int_equal(copy->info.build_ids.items[0].build_id.bytes[0], 'a');
}

RUN_TESTS(cmocka_unit_test(a_copy_has_the_same_records_and_descriptors),
	  cmocka_unit_test(the_index_of_aux_records_points_at_them),
	  cmocka_unit_test(stored_names_give_build_ids_unless_a_path_had_two))
