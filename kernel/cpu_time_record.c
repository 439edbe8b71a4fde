#include "kernel/cpu_time_record.h"

bool cpu_time_decode(const struct record *record, const struct event *event,
		     struct cpu_time_record *time)
{
	if (record->type != RECORD_READ || !event || record->event != event)
		return false;
	struct cursor c = record_body(record);
	time->pid = (int32_t)cursor_u32(&c);
	time->tid = (int32_t)cursor_u32(&c);
	time->used_ns = cursor_u64(&c);
	time->periods_per_s = cursor_u64(&c);
	time->periods = cursor_u64(&c);
	return !c.overrun;
}

void cpu_time_build(const struct record_builder *b, const struct event *event,
		    const struct cpu_time_record *time)
{
	bool big_endian = b->events->big_endian;
	uint64_t id = event->ids.items[0];
	size_t start = record_build_start(b, RECORD_READ, 0);
	buffer_add_u32(b->out, time->pid, big_endian);
	buffer_add_u32(b->out, time->tid, big_endian);
	buffer_add_u64(b->out, time->used_ns, big_endian);
	buffer_add_u64(b->out, time->periods_per_s, big_endian);
	buffer_add_u64(b->out, time->periods, big_endian);
	buffer_add_u64(b->out, id, big_endian);
	record_build_finish(b, start, time->pid, time->tid);
	// The trailer ends in the id that says which event's record this is.
	store_u64(b->out->data + b->out->size - sizeof(id), id, big_endian);
}
