#include "tests/support/perf_file.h"

#include <sys/mman.h>

#include "base/file.h"
#include "format/open.h"
#include "kernel/record_builder.h"
#include "tests/support/unit.h"

void perf_file_deinit(struct perf_file *file)
{
	event_list_deinit(&file->events);
	buffer_deinit(&file->records);
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		buffer_deinit(&file->features[i]);
	ZSTD_freeCCtx(file->zstd);
	buffer_deinit(&file->bytes);
}

void perf_file_add_event(struct perf_file *file, struct attr attr, size_t size)
{
	AUTO_FREE uint8_t *raw = NEW_ARRAY(uint8_t, size);
	struct event *event;
	attr_encode(&attr, file->events.big_endian, raw, size);
	assert_ok(event_list_add(&file->events, (struct span){ raw, size }, &event));
	event_list_add_id(&file->events, event, file->events.all.count);
}

void perf_file_add_clock(struct perf_file *file)
{
	struct attr attr = { .type = PERF_TYPE_SOFTWARE,
			     .sample_type = PERF_FILE_SAMPLE_TYPE,
			     .flags = ATTR_SAMPLE_ID_ALL | ATTR_EXCLUDE_GUEST };
	perf_file_add_event(file, attr, 128);
}

static void add_header(struct perf_file *file, uint32_t type, size_t body_size)
{
	bool big_endian = file->events.big_endian;
	size_t size = RECORD_HEADER_SIZE + body_size;
	buffer_add_u32(&file->records, type, big_endian);
	buffer_add_u16(&file->records, size >> 16, big_endian);
	buffer_add_u16(&file->records, size, big_endian);
}

void perf_file_add_words(struct perf_file *file, uint32_t type, const uint64_t *words, size_t count)
{
	add_header(file, type, 8 * count);
	for (size_t i = 0; i < count; i++)
		buffer_add_u64(&file->records, words[i], file->events.big_endian);
}

void perf_file_add_record(struct perf_file *file, uint32_t type, struct span body)
{
	add_header(file, type, body.size);
	buffer_add_span(&file->records, body);
}

void perf_file_add_sample(struct perf_file *file, uint64_t id, uint64_t ip, uint64_t time)
{
	PERF_FILE_ADD(file, RECORD_SAMPLE, id, ip, 0x700000007, time);
}

void perf_file_add_mmap(struct perf_file *file, struct mmap_record mmap, uint64_t time)
{
	mmap.prot |= PROT_EXEC;
	record_build_mmap(&(struct record_builder){ &file->records, &file->events, time }, &mmap,
			  PERF_RECORD_MISC_USER);
}

void perf_file_add_round(struct perf_file *file)
{
	add_header(file, RECORD_FINISHED_ROUND, 0);
}

void perf_file_compress(struct perf_file *file, size_t start, uint32_t type, size_t piece_size)
{
	file->zstd = file->zstd ?: ZSTD_createCCtx();
	ZSTD_inBuffer in = { file->records.data + start, file->records.size - start };
	size_t bound = ZSTD_compressBound(in.size) + 64;
	AUTO_FREE uint8_t *packed = mem_alloc(bound);
	ZSTD_outBuffer out = { packed, bound };
	assert_int_equal(ZSTD_compressStream2(file->zstd, &out, &in, ZSTD_e_flush), 0);

	file->records.size = start;
	for (size_t at = 0; at < out.pos; at += piece_size) {
		size_t size = MIN(piece_size, out.pos - at);
		bool sized = type == RECORD_COMPRESSED2;
		add_header(file, type, sized ? 8 + ALIGN_UP(size, 8) : size);
		if (sized)
			buffer_add_u64(&file->records, size, file->events.big_endian);
		buffer_add(&file->records, packed + at, size);
		buffer_add_repeated(&file->records, 0, sized ? -size % 8 : 0);
	}
}

void perf_file_add_text(struct perf_file *file, unsigned bit, const char *text)
{
	buffer_add_u32(&file->features[bit], 64, file->events.big_endian);
	buffer_add_text(&file->features[bit], text);
	buffer_add_repeated(&file->features[bit], 0, 64 - strlen(text));
}

static void add_pair(struct perf_file *file, uint64_t first, uint64_t second)
{
	buffer_add_u64(&file->bytes, first, file->events.big_endian);
	buffer_add_u64(&file->bytes, second, file->events.big_endian);
}

/** Returns how many features there are. */
static size_t add_bitmap(struct perf_file *file)
{
	size_t count = 0, width = file->narrow_bitmap ? 4 : 8;
	uint8_t *bitmap = memset(buffer_extend(&file->bytes, 32), 0, 32);
	for (size_t bit = 0; bit < FEATURE_COUNT; bit++) {
		bool present = file->features[bit].size;
		bitmap[bit / 8 ^ (file->events.big_endian ? width - 1 : 0)] |= present << bit % 8;
		count += present;
	}
	return count;
}

struct span perf_file_finish(struct perf_file *file)
{
	bool big_endian = file->events.big_endian;
	size_t count = file->events.all.count;
	size_t entry_size = file->events.all.items[0]->raw_attr.size + 16;
	size_t attrs_at = 104 + 8 * count, data_at = attrs_at + count * entry_size;
	file->bytes.size = 0;
	add_pair(file, PERF_MAGIC, 104);
	buffer_add_u64(&file->bytes, entry_size, big_endian);
	add_pair(file, attrs_at, count * entry_size);
	add_pair(file, data_at, file->records.size);
	add_pair(file, 0, 0);
	size_t body_at = data_at + file->records.size + 16 * add_bitmap(file);
	for (size_t i = 0; i < count; i++)
		buffer_add_u64(&file->bytes, i + 1, big_endian);
	for (size_t i = 0; i < count; i++) {
		buffer_add_span(&file->bytes, file->events.all.items[i]->raw_attr);
		add_pair(file, 104 + 8 * i, 8);
	}
	buffer_add_span(&file->bytes, buffer_span(&file->records));
	for (size_t bit = 0; bit < FEATURE_COUNT; body_at += file->features[bit++].size)
		if (file->features[bit].size)
			add_pair(file, body_at, file->features[bit].size);
	for (size_t bit = 0; bit < FEATURE_COUNT; bit++)
		buffer_add_span(&file->bytes, buffer_span(&file->features[bit]));
	return buffer_span(&file->bytes);
}

struct span perf_file_finish_pipe(struct perf_file *file)
{
	file->bytes.size = 0;
	add_pair(file, PERF_MAGIC, 16);
	buffer_add_span(&file->bytes, buffer_span(&file->records));
	return buffer_span(&file->bytes);
}

struct error *trace_open_bytes(struct span bytes, struct trace **trace)
{
	AUTO_CLOSE int fd = memfd_create("trace", MFD_CLOEXEC);
	assert_true(file_write_all(fd, bytes.data, bytes.size));
	AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", fd);
	struct input input;
	TRY(input_open(&input, path));
	input.name = "the trace";
	return trace_from_input(&input, trace);
}
