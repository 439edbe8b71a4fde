#include "tests/support/perf_file.h"
#include "tests/support/unit.h"

#define BYTES(text) ((struct span){ (const uint8_t *)(text), sizeof(text) - 1 })

static void map(struct perf_file *file, const char *path, uint64_t start, uint64_t file_offset)
{
	perf_file_add_mmap(file,
			   (struct mmap_record){
				   .start = start, .file_offset = file_offset, .file.path = path },
			   0);
}

static void assert_function(const struct trace *trace, const char *path, uint64_t start,
			    const char *name)
{
	const struct stored_names *names =
		name_store_find(&trace->names, &(struct file_identity){ .path = path, .inode = 5 });
	assert_non_null(names);
	assert_int_equal(names->functions.items[0].start, start);
	assert_string_equal(names->functions.items[0].linkage_name, name);
}

/** With one function at 0x5010. A negative offset is left out, as early versions do. */
static void add_symbol_file(struct perf_file *file, const char *path, uint32_t type, int64_t offset)
{
	struct buffer *out = &file->features[FEATURE_SIMPLEPERF_FILE];
	size_t start = out->size;
	buffer_add_u32(out, 0, false);
	buffer_add(out, path, strlen(path) + 1);
	buffer_add_u32(out, type, false);
	buffer_add_u64(out, 0x5000, false);
	buffer_add_u32(out, 1, false);
	buffer_add_u64(out, 0x5010, false);
	buffer_add_u32(out, 8, false);
	buffer_add(out, "f", 2);
	if (offset >= 0)
		buffer_add_u64(out, offset, false);
	store_u32(out->data + start, out->size - start - 4, false);
}

TEST(symbols_are_stored_by_file_offset)
{
	AUTO_PERF_FILE file = { 0 };
	perf_file_add_clock(&file);
	map(&file, "/new.so", 0x70000, 0);
	map(&file, "/old.so", 0x80000, 0x3000);
	map(&file, "/m.ko", 0x90000, 0);
	map(&file, "/2", 0xa0000, 0);
	map(&file, "/3", 0xb0000, 0);
	add_symbol_file(&file, "[kernel.kallsyms]", 0, -1);
	add_symbol_file(&file, "/m.ko", 1, 0x100);
	add_symbol_file(&file, "/new.so", 2, 0x1000);
	add_symbol_file(&file, "/old.so", 2, -1);
	buffer_add_span(&file.features[FEATURE_SIMPLEPERF_FILE2],
			BYTES("\x15\0\0\0\x0a\x02/2\x10\x02\x18\x40"
			      "\x22\x07\x08\x50\x10\x04\x1a\x01g\x32\x02\x08\x20"));
	PERF_FILE_ADD(&file, SIMPLEPERF_DSO, 2, 9, 0x100, 0x332f);
	PERF_FILE_ADD(&file, SIMPLEPERF_SYMBOL, 0x180, 4, 9, 'h');

	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(perf_file_finish(&file), &trace));
	assert_function(trace, "[kernel.kallsyms]", 0x5010, "f");
	assert_function(trace, "/m.ko", 0x90110, "f");
	assert_function(trace, "/new.so", 0x1010, "f");
	assert_function(trace, "/old.so", 0x3010, "f");
	assert_function(trace, "/2", 0x30, "g");
	assert_function(trace, "/3", 0x80, "h");
	assert_int_equal(trace->damage.count, 0);
}

static void add_split_kallsyms(struct perf_file *file, size_t size)
{
	AUTO_BUFFER body = { 0 };
	buffer_add_u32(&body, size, false);
	buffer_add_repeated(&body, 'k', size);
	AUTO_PERF_FILE whole = { 0 };
	perf_file_add_record(&whole, SIMPLEPERF_KERNEL_SYMBOL, buffer_span(&body));
	for (struct cursor c = cursor_of(whole.records.data, whole.records.size, false); c.left;)
		perf_file_add_record(file, SIMPLEPERF_SPLIT,
				     cursor_span(&c, MIN(c.left, 65527), 1));
	perf_file_add_record(file, SIMPLEPERF_SPLIT_END, BYTES(""));
}

TEST(descriptors_may_be_split_late_and_compressed)
{
	AUTO_PERF_FILE file = { 0 };
	perf_file_add_clock(&file);
	perf_file_add_clock(&file);
	map(&file, "/at/start", 0x1000, 0);
	buffer_add_span(&file.features[FEATURE_SIMPLEPERF_INIT_MAP], buffer_span(&file.records));
	file.records.size = 0;
	perf_file_add_sample(&file, 1, 0, 5);
	add_split_kallsyms(&file, 200000);
	PERF_FILE_ADD(&file, SIMPLEPERF_EVENT_ID, 1, 1, 500);
	perf_file_add_sample(&file, 500, 0, 6);
	perf_file_add_sample(&file, 600, 0, 7); // an id that is never listed
	perf_file_compress(&file, 0, RECORD_COMPRESSED, 50);
	buffer_add_span(
		&file.features[FEATURE_SIMPLEPERF_META_INFO],
		BYTES("event_type_info\0clock:u,1,0\nclock:k,1,0\0simpleperf_version\0v\0"));

	AUTO_TRACE trace = NULL;
	struct record record;
	assert_ok(trace_open_bytes(perf_file_finish(&file), &trace));
	assert_int_equal(trace->info.kallsyms.size, 200000);
	assert_string_equal(trace->info.recorder, "simpleperf v");
	assert_true(trace_next(trace, &record) && record.type == RECORD_MMAP2);
	assert_true(trace_next(trace, &record));
	assert_string_equal(record.event->name, "clock:u");
	assert_true(trace_next(trace, &record));
	assert_string_equal(record.event->name, "clock:k");
	assert_true(trace_next(trace, &record) && record.event->index == 0);
	assert_false(trace_next(trace, &record));
	assert_int_equal(trace->damage.count, 0);
}

RUN_TESTS(cmocka_unit_test(symbols_are_stored_by_file_offset),
	  cmocka_unit_test(descriptors_may_be_split_late_and_compressed))
