#include "record/bpf/message_records.h"

#include "kernel/live/symbol_query.h"

enum {
	COMMON_PID_AT = 4, // in the raw data of every tracepoint
};

/* In the order in which the functions below give their values. */
static const char *const field_names[JOB_COUNT][MOST_HOOKED_FIELDS] = {
	[JOB_WAKEUP] = { "comm", "pid", "prio", "target_cpu" },
	[JOB_SYSCALL_ENTER] = { "id", "args" },
	[JOB_SYSCALL_EXIT] = { "id", "ret" },
};

static void find_scheduler(struct message_records *records)
{
	struct symbol_query *query = symbol_query_create();
	struct kernel_symbol symbol = { 0 };
	if (!query)
		return;
	if (query->find(query, query->address_of(query, "__schedule"), &symbol)) {
		records->scheduler_start = symbol.start;
		records->scheduler_size = symbol.size;
	}
	query->destroy(query);
}

struct error *message_records_add_event(struct message_records *records, enum bpf_job job,
					const struct trace_info *info, const struct event *event)
{
	struct hooked_event *hooked = &records->events[job];
	hooked->event = event;
	if (job == JOB_SWITCH) {
		find_scheduler(records);
		return NULL;
	}
	if (!records->formats.all.count)
		error_destroy(tracepoints_parse(&records->formats, info->tracing_data));
	const struct tracepoint *format = tracepoints_find(&records->formats, event);
	for (size_t i = 0; i < MOST_HOOKED_FIELDS && field_names[job][i]; i++) {
		const struct tracepoint_field *field = hooked->fields[i] =
			format ? tracepoint_find_field(format, field_names[job][i]) : NULL;
		if (!field)
			return error_hint(error_new(ERR_UNSUPPORTED, "%s has no field %s",
						    event->name, field_names[job][i]),
					  "use --sampler perf");
		hooked->raw_size = MAX(hooked->raw_size, field->offset + field->size);
	}
	return NULL;
}

void message_records_deinit(struct message_records *records)
{
	tracepoints_deinit(&records->formats);
}

/** Builds a sample whose raw data has room for `extra` bytes more, and returns that data. */
static uint8_t *build_tracepoint(const struct hooked_event *hooked, const struct message *head,
				 uint64_t user_ip, size_t extra, const struct record_builder *b)
{
	size_t start = record_build_sample(
		b, hooked->event, user_ip ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL,
		user_ip, head->pid, head->tid);
	uint32_t size = ALIGN_UP(hooked->raw_size + extra + sizeof(size), 8) - sizeof(size);
	buffer_add_u64(b->out, 1, HOST_BIG_ENDIAN); // the period
	buffer_add_u32(b->out, size, HOST_BIG_ENDIAN);
	buffer_add_repeated(b->out, 0, size);
	record_build_finish(b, start, head->pid, head->tid);
	uint8_t *raw = b->out->data + b->out->size - size;
	store_u16(raw, hooked->event->attr.config, HOST_BIG_ENDIAN);
	store_u32(raw + COMMON_PID_AT, head->tid, HOST_BIG_ENDIAN);
	return raw;
}

static void set_integer(uint8_t *raw, const struct tracepoint_field *field, uint64_t value)
{
	memcpy(raw + field->offset, (uint8_t *)&value + (HOST_BIG_ENDIAN ? 8 - field->size : 0),
	       MIN(field->size, sizeof(value)));
}

static void build_syscall(const struct hooked_event *hooked, const struct syscall_message *call,
			  size_t values, const struct record_builder *b)
{
	uint8_t *raw = build_tracepoint(hooked, &call->head, call->ip, 0, b);
	set_integer(raw, hooked->fields[0], call->number);
	memcpy(raw + hooked->fields[1]->offset, call->values,
	       MIN(hooked->fields[1]->size, values * sizeof(*call->values)));
}

static void build_wakeup(const struct hooked_event *hooked, const struct wakeup_message *wakeup,
			 const struct record_builder *b)
{
	const struct tracepoint_field *comm = hooked->fields[0];
	bool is_apart = comm->place == FIELD_DATA_LOC;
	size_t room = is_apart ? sizeof(wakeup->comm) : comm->size;
	uint8_t *raw = build_tracepoint(hooked, &wakeup->head, 0, is_apart ? room : 0, b);
	if (is_apart)
		set_integer(raw, comm, room << 16 | hooked->raw_size);
	memcpy(raw + (is_apart ? hooked->raw_size : comm->offset), wakeup->comm,
	       strnlen(wakeup->comm, MIN(room, sizeof(wakeup->comm))));
	set_integer(raw, hooked->fields[1], wakeup->tid);
	set_integer(raw, hooked->fields[2], wakeup->priority);
	set_integer(raw, hooked->fields[3], wakeup->cpu);
}

/** The frames of BPF and of the tracepoint, which come first. */
static size_t count_own_frames(const struct message_records *records, const struct departure *d)
{
	for (size_t i = 0; i < d->kernel_frames; i++)
		if (d->frames[i] - records->scheduler_start < records->scheduler_size)
			return i;
	return 0;
}

static void add_chain_part(struct buffer *out, uint64_t marker, const __u64 *frames, size_t count)
{
	if (count)
		buffer_add_u64(out, marker, HOST_BIG_ENDIAN);
	buffer_add(out, frames, count * sizeof(*frames));
}

static void build_departure(const struct message_records *records, const struct departure *d,
			    const struct record_builder *b)
{
	const struct event *event = records->events[JOB_SWITCH].event;
	size_t own = count_own_frames(records, d), in_kernel = d->kernel_frames - own;
	size_t start =
		record_build_sample(b, event, PERF_RECORD_MISC_KERNEL,
				    in_kernel ? d->frames[own] : 0, d->head.pid, d->head.tid);
	buffer_add_u64(b->out, !!in_kernel + in_kernel + !!d->user_frames + d->user_frames,
		       HOST_BIG_ENDIAN);
	add_chain_part(b->out, PERF_CONTEXT_KERNEL, d->frames + own, in_kernel);
	add_chain_part(b->out, PERF_CONTEXT_USER, d->frames + d->kernel_frames, d->user_frames);
	buffer_add_u64(b->out, d->abi, HOST_BIG_ENDIAN);
	for (uint64_t mask = event->attr.sample_regs_user; mask; mask &= mask - 1)
		buffer_add_u64(b->out, d->registers[__builtin_ctzll(mask)], HOST_BIG_ENDIAN);
	buffer_add_u64(b->out, 0, HOST_BIG_ENDIAN);
	record_build_finish(b, start, d->head.pid, d->head.tid);
}

void message_records_build(const struct message_records *records, const struct message *message,
			   const struct record_builder *b)
{
	const struct hooked_event *events = records->events;
	const void *whole = message;
	switch (message->kind) {
	case MESSAGE_BLOCKED:
	case MESSAGE_PREEMPTED:
		build_departure(records, whole, b);
		record_build_switch(b,
				    PERF_RECORD_MISC_SWITCH_OUT |
					    (message->kind == MESSAGE_PREEMPTED
						     ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
						     : 0),
				    message->pid, message->tid);
		break;
	case MESSAGE_SWITCH_IN:
		record_build_switch(b, 0, message->pid, message->tid);
		break;
	case MESSAGE_WAKEUP:
		build_wakeup(&events[JOB_WAKEUP], whole, b);
		break;
	case MESSAGE_SYSCALL_ENTER:
		build_syscall(&events[JOB_SYSCALL_ENTER], whole, SYSCALL_ARGUMENTS, b);
		break;
	case MESSAGE_SYSCALL_EXIT:
		build_syscall(&events[JOB_SYSCALL_EXIT], whole, 1, b);
		break;
	}
}
