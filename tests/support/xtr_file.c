#include "tests/support/xtr_file.h"

#include <sys/mman.h>

#include "base/file.h"
#include "kernel/sample.h"
#include "tests/support/unit.h"

void transcript_add(struct buffer *transcript, const struct record *record)
{
	const uint64_t facts[] = {
		record->size,	     record->type,
		record->misc,	     record->time,
		record->chain_end,   record->chain.size,
		!record->chain.data, record->event ? record->event->index + 1 : 0
	};
	buffer_add(transcript, facts, sizeof(facts));
	buffer_add(transcript, record->bytes, record->size);
	buffer_add_span(transcript, record->chain);
}

void xtr_file_start(struct xtr_file *file, uint32_t segment_samples)
{
	if (!file->info.events.all.count) {
		struct event *event;
		struct attr attr = { .type = PERF_TYPE_SOFTWARE,
				     .period = 10,
				     .flags = ATTR_SAMPLE_ID_ALL,
				     .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						    PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN };
		assert_ok(event_list_add_attr(&file->info.events, &attr, &event));
		event->name = "cpu-clock";
	}
	file->fd = memfd_create("trace", MFD_CLOEXEC);
	file->made = (struct record_builder){ &file->record, &file->info.events, .time = 1 };
	file->writer = xtr_writer_create(
		&(struct xtr_writer_config){ file->fd, "test", &file->info, segment_samples });
}

static void add_record(struct xtr_file *file, const struct record *record)
{
	transcript_add(&file->transcript, record);
	struct decoded_record decoded = { *record };
	decoded_record_fill(&decoded);
	if (xtr_writer_add(file->writer, &decoded))
		xtr_writer_flush(file->writer);
	file->record.size = 0;
	file->made.time++;
}

void xtr_file_add(struct xtr_file *file)
{
	struct record record;
	record_parse(&file->info.events, file->record.data, file->record.size, &record);
	add_record(file, &record);
}

void xtr_file_add_sample(struct xtr_file *file, int32_t pid, int32_t tid, const uint64_t *addresses)
{
	size_t count = 0;
	while (addresses[count])
		count++;
	record_build_start(&file->made, RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	const uint64_t head[] = { addresses[0], (uint64_t)tid << 32 | (uint32_t)pid,
				  file->made.time, count + 1, PERF_CONTEXT_USER };
	buffer_add(&file->record, head, sizeof(head));
	buffer_add(&file->record, addresses, 8 * count);
	record_build_finish(&file->made, 0, pid, tid);
	xtr_file_add(file);
}

void xtr_file_add_code(struct xtr_file *file, int32_t pid, uint64_t start, uint64_t size,
		       const char *path, const char *function)
{
	struct mmap_record mmap = { pid, pid, start, size, .file.path = path, .prot = PROT_EXEC };
	const struct function *named = &(struct function){ .size = size, .name = function };
	xtr_writer_add_names(file->writer,
			     &(struct name_group){ &mmap.file, .quality = NAMES_FUNCTIONS,
						   .functions = &named, .function_count = 1 });
	record_build_mmap(&file->made, &mmap, PERF_RECORD_MISC_USER);
	xtr_file_add(file);
}

void xtr_file_add_comm(struct xtr_file *file, struct comm_record comm)
{
	record_build_comm(&file->made, &comm);
	xtr_file_add(file);
}

void xtr_file_add_task(struct xtr_file *file, uint32_t type, struct task_record task)
{
	record_build_task(&file->made, type, 0, &task);
	xtr_file_add(file);
}

/** Mostly small, so that lengths are plausible and values repeat, and sometimes anything. */
static uint64_t random_word(uint64_t *seed)
{
	uint64_t kind = random_below(seed, 20);
	return kind < 17 ? random_below(seed, 4) : kind < 19 ? random_next(seed) : UINT64_MAX;
}

static void add_random_events(struct xtr_file *file, uint64_t *seed)
{
	struct event_list *events = &file->info.events;
	events->big_endian = random_below(seed, 2);
	uint64_t count = 1 + random_below(seed, 3);
	for (uint64_t id = 1; id <= count; id++) {
		uint64_t sparse = random_next(seed);
		struct attr attr = {
			.sample_type = (random_next(seed) & (sparse | 0x3ff) & (BIT(25) - 1)) |
				       (count > 1 ? PERF_SAMPLE_IDENTIFIER : 0),
			.read_format = random_below(seed, 32),
			.flags = random_next(seed),
			// Readers add a chain to a sample whose branches are its call stack.
			.branch_sample_type =
				random_next(seed) & ~(uint64_t)PERF_SAMPLE_BRANCH_CALL_STACK,
			.sample_regs_user = random_below(seed, 8),
			.sample_regs_intr = random_below(seed, 8),
		};
		struct event *event;
		assert_ok(event_list_add_attr(events, &attr, &event));
		event->name = "random";
		event_list_add_id(events, event, id);
	}
}

static void add_random_record(struct xtr_file *file, uint64_t *seed)
{
	bool big_endian = file->info.events.big_endian, is_sample = random_below(seed, 3);
	struct buffer *out = &file->record;
	record_build_start(&file->made, is_sample ? RECORD_SAMPLE : random_below(seed, 100),
			   random_below(seed, 4));
	// A few seeds give many of the bodies, so that stacks and tails repeat.
	uint64_t body_seed =
		random_below(seed, 2) ? random_below(seed, 8) << 32 : random_next(seed);
	for (uint64_t words = random_below(&body_seed, 60); words; words--)
		buffer_add_u64(out, random_word(random_below(seed, 30) ? &body_seed : seed),
			       big_endian);
	if (!random_below(seed, 10))
		buffer_add_repeated(out, 7, random_below(seed, 400));
	store_u16(out->data + 6, random_below(seed, 20) ? out->size : random_next(seed),
		  big_endian);

	struct record record;
	record_parse(&file->info.events, out->data, out->size, &record);
	struct sample_fields fields;
	if (record.type == RECORD_SAMPLE && sample_decode(&record, &fields) &&
	    !random_below(seed, 4)) {
		record.chain_end = random_below(seed, CHAIN_END_COUNT);
		if (random_below(seed, 2))
			record.chain =
				(struct span){ out->data, random_below(seed, out->size / 8) * 8 };
	}
	add_record(file, &record);
}

void xtr_file_randomise(struct xtr_file *file, uint64_t seed, size_t records,
			uint32_t segment_samples)
{
	seed <<= 32;
	add_random_events(file, &seed);
	xtr_file_start(file, segment_samples);
	while (records--) {
		add_random_record(file, &seed);
		if (!random_below(&seed, 16))
			xtr_writer_flush(file->writer);
	}
}

struct span xtr_file_finish(struct xtr_file *file)
{
	assert_ok(xtr_writer_finish(file->writer, NULL));
	assert_true(!lseek(file->fd, 0, SEEK_SET) && file_read_all(file->fd, &file->bytes));
	return buffer_span(&file->bytes);
}

void xtr_file_deinit(struct xtr_file *file)
{
	xtr_writer_destroy(file->writer);
	close(file->fd);
	trace_info_deinit(&file->info);
	buffer_deinit(&file->bytes);
	buffer_deinit(&file->transcript);
	buffer_deinit(&file->record);
}
