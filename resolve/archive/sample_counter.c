#include "resolve/archive/sample_counter.h"

#include "format/questions.h"

static void find_call_events(struct sample_counter *c, const struct trace_info *info)
{
	bool has_syscalls = trace_info_property(info, PROPERTY_SYSCALLS);
	const struct event *probes = trace_info_named_event(info, PROPERTY_CALLS);
	if (!has_syscalls && !probes)
		return;
	// Readers too derive what they can from the formats that are sound.
	error_destroy(tracepoints_parse(&c->formats, info->tracing_data));
	vector_for_each(event, &info->events.all) {
		const struct tracepoint *format = tracepoints_find(&c->formats, *event);
		if (!format)
			continue;
		if (*event == probes) {
			c->sp = tracepoint_find_field(format, "sp");
			c->role = tracepoint_find_field(format, "role");
			c->probes = c->sp && c->role ? probes : NULL;
		} else if (has_syscalls && !c->syscall_exits &&
			   !strcmp(format->system, "raw_syscalls") &&
			   !strcmp(format->name, "sys_exit")) {
			c->syscall_exits = *event;
		}
	}
}

void sample_counter_init(struct sample_counter *c, const struct trace_info *info)
{
	*c = (struct sample_counter){ .events = &info->events,
				      .wait_stacks = trace_info_named_event(info, PROPERTY_OFF_CPU),
				      .wakeups = trace_info_named_event(info, PROPERTY_WAKEUPS) };
	find_call_events(c, info);
}

void sample_counter_deinit(struct sample_counter *c)
{
	tracepoints_deinit(&c->formats);
	hash_map_deinit(&c->looping);
	counter_changes_deinit(&c->counters);
}

static bool starts_call(struct sample_counter *c, const struct sample_fields *fields)
{
	int64_t sp, role;
	if (!tracepoint_field_integer(c->sp, fields->extras.raw, 0, &sp) ||
	    !tracepoint_field_integer(c->role, fields->extras.raw, 0, &role))
		return false;
	bool looped = hash_map_get(&c->looping, sp, fields->tid);
	if (role & PROBE_LOOP)
		hash_map_set(&c->looping, sp, fields->tid, true);
	else if (looped)
		hash_map_remove(&c->looping, sp, fields->tid);
	return role & PROBE_ENTRY && !looped;
}

/** A preemption is no sample, and neither is the end of the idle task's turn. */
static bool starts_wait(const struct record *record)
{
	return (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) &&
	       record->misc & PERF_RECORD_MISC_SWITCH_OUT &&
	       !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) &&
	       record_sample_id(record).tid > 0;
}

/** A record that carries counters is a sample of each that moved. */
static uint64_t count_moved(struct sample_counter *c, const struct decoded_record *d)
{
	uint64_t moved = 0;
	struct counter_walk walk =
		counter_walk_start(c->events, &d->record, &d->fields, d->fields.tid);
	while (counter_walk_next(&walk, &c->counters))
		moved += walk.change != 0;
	return moved;
}

void sample_counter_take(struct sample_counter *c, const struct decoded_record *d)
{
	const struct event *event = d->record.event;
	if (!d->is_whole_sample)
		c->count += c->wait_stacks && starts_wait(&d->record);
	else if (unlikely(d->fields.read.size))
		c->count += count_moved(c, d);
	else if (event == c->probes)
		c->count += starts_call(c, &d->fields);
	else
		c->count +=
			event != c->wait_stacks && event != c->wakeups && event != c->syscall_exits;
}
