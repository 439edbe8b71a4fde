#include "format/perf_off_cpu.h"

#include "kernel/sample.h"

struct perf_off_cpu {
	struct record_source source;
	struct record_source *inner;
	struct hash_map threads; // by pid and tid: those that are not the main one
	struct buffer unpacked;
};

static bool is_packed(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
	       event_samples(event, PERF_SAMPLE_RAW) && !strcmp(event->name, PERF_OFF_CPU_EVENT);
}

static void note_thread(struct perf_off_cpu *p, const struct record *record)
{
	struct task_record task = { 0 };
	struct comm_record comm;
	if (record->type == RECORD_FORK)
		record_decode_task(record, &task);
	else if (record->type == RECORD_COMM && record_decode_comm(record, &comm))
		task = (struct task_record){ .pid = comm.pid, .tid = comm.tid };
	if (task.pid == task.tid)
		return;
	hash_map_remove(&p->threads, (uint32_t)task.tid, task.pid);
	hash_map_set(&p->threads, (uint32_t)task.pid, task.tid, 1);
}

/** Where a field of one word is in a sample, given the bits of those that come before it. */
static uint8_t *field_at(struct perf_off_cpu *p, const struct event *event, uint64_t earlier)
{
	earlier |= PERF_SAMPLE_IDENTIFIER;
	return p->unpacked.data + RECORD_HEADER_SIZE +
	       8 * (size_t)__builtin_popcountll(event->attr.sample_type & earlier);
}

static void unpack(struct perf_off_cpu *p, struct record *record, struct span raw)
{
	const struct event *event = record->event;
	bool big_endian = record->big_endian;
	struct cursor c = cursor_of(raw.data, raw.size, big_endian);
	uint32_t pid = cursor_u32(&c), tid = cursor_u32(&c);
	uint64_t period = cursor_u64(&c);
	struct span chain = cursor_span(&c, cursor_u64(&c), 8);
	if (c.overrun)
		return;
	// The BPF program of some releases writes the two the wrong way round.
	bool swapped = hash_map_get(&p->threads, tid, pid);

	p->unpacked.size = 0;
	buffer_add(&p->unpacked, record->bytes, record->size);
	record->bytes = p->unpacked.data;
	record->chain = chain;
	record->misc = (record->misc & ~PERF_RECORD_MISC_CPUMODE_MASK) | PERF_RECORD_MISC_USER;
	store_u16(p->unpacked.data + 4, record->misc, big_endian);
	if (event_samples(event, PERF_SAMPLE_IP))
		store_u64(field_at(p, event, 0),
			  chain.size > 8 ? load_u64(chain.data + 8, big_endian) : 0, big_endian);
	if (event_samples(event, PERF_SAMPLE_TID)) {
		uint8_t *ids = field_at(p, event, PERF_SAMPLE_IP);
		store_u32(ids, swapped ? tid : pid, big_endian);
		store_u32(ids + 4, swapped ? pid : tid, big_endian);
	}
	if (event_samples(event, PERF_SAMPLE_PERIOD))
		store_u64(field_at(p, event,
				   PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					   PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
					   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU),
			  period, big_endian);
}

static bool next(struct record_source *source, struct record *record)
{
	struct perf_off_cpu *p = CONTAINER_OF(source, struct perf_off_cpu, source);
	if (!p->inner->next(p->inner, record))
		return false;
	struct sample_fields fields;
	if (record->type != RECORD_SAMPLE)
		note_thread(p, record);
	else if (sample_decode(record, &fields) && is_packed(record->event))
		unpack(p, record, fields.extras.raw);
	return true;
}

static void destroy(struct record_source *source)
{
	struct perf_off_cpu *p = CONTAINER_OF(source, struct perf_off_cpu, source);
	p->inner->destroy(p->inner);
	hash_map_deinit(&p->threads);
	buffer_deinit(&p->unpacked);
	free(p);
}

void perf_off_cpu_attach(struct trace *trace)
{
	bool wanted = false;
	vector_for_each(event, &trace->info.events.all)
		wanted |= is_packed(*event);
	if (!wanted)
		return;
	struct perf_off_cpu *p = NEW(struct perf_off_cpu);
	*p = (struct perf_off_cpu){ { .next = next, .destroy = destroy }, trace->source };
	trace->source = &p->source;
}
