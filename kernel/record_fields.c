#include "kernel/record_fields.h"

#include <stdio.h>
#include <sys/mman.h>

#include "kernel/sample.h"

struct decoding {
	const struct record *record;
	const struct event_list *events;
	struct cursor body;
	struct record_entry entry;
	record_entry_fn *take;
	void *context;
};

static void add(struct decoding *d, const char *name, enum record_field_style style,
		struct value value)
{
	assert(d->entry.field_count < ARRAY_SIZE(d->entry.fields));
	d->entry.fields[d->entry.field_count++] = (struct record_field){ name, style, value };
}

static void add_int(struct decoding *d, const char *name, int64_t value)
{
	add(d, name, STYLE_PLAIN, value_int(value));
}

static void add_flag(struct decoding *d, const char *name, bool value)
{
	add_int(d, name, value);
}

static void add_hex(struct decoding *d, const char *name, uint64_t value)
{
	add(d, name, STYLE_HEX, value_int(value));
}

static void add_text(struct decoding *d, const char *name, const char *text)
{
	add(d, name, STYLE_PLAIN, value_text(text));
}

static void take_bytes(struct decoding *d, const char *name, uint64_t size)
{
	add(d, name, STYLE_PLAIN, value_blob(cursor_span(&d->body, size, 1)));
}

/** Id 0 is one that was not recorded, which leaves the event whose record this is. */
static void add_event(struct decoding *d, uint64_t id)
{
	const struct event *event = id ? event_list_find(d->events, id) : d->record->event;
	add(d, "event", STYLE_EVENT, value_int_if(event, event ? event->index : 0));
}

static void set_thread(struct decoding *d, int32_t pid, int32_t tid)
{
	d->entry.pid = pid;
	d->entry.tid = tid;
}

static void take_thread(struct decoding *d)
{
	d->entry.pid = cursor_u32(&d->body);
	d->entry.tid = cursor_u32(&d->body);
}

/** Gives out the fields so far, unless the record was too short for them. */
static void emit(struct decoding *d)
{
	if (!d->body.overrun)
		d->take(d->context, &d->entry);
	d->entry.field_count = 0;
}

/** Passes on the result of one of record.h's decoders. */
static bool decoded(struct decoding *d, bool sound)
{
	if (!sound)
		cursor_fail(&d->body);
	return sound;
}

/** Takes the length of a list, all of whose items must be there. */
static uint64_t take_count(struct decoding *d, size_t item_size)
{
	uint64_t count = cursor_u64(&d->body);
	return decoded(d, count <= d->body.left / item_size) ? count : 0;
}

static void decode_mmap(struct decoding *d)
{
	struct mmap_record mmap;
	if (!decoded(d, record_decode_mmap(d->record, &mmap)))
		return;
	const char access[] = { mmap.prot & PROT_READ ? 'r' : '-',
				mmap.prot & PROT_WRITE ? 'w' : '-',
				mmap.prot & PROT_EXEC ? 'x' : '-',
				mmap.flags & MAP_SHARED ? 's' : 'p', 0 };
	const struct file_identity *file = &mmap.file;
	set_thread(d, mmap.pid, mmap.tid);
	add_hex(d, "start", mmap.start);
	add_hex(d, "size", mmap.size);
	add_hex(d, "file_offset", mmap.file_offset);
	add_text(d, "access", access);
	if (file->build_id.size) {
		add(d, "build_id", STYLE_PLAIN,
		    value_blob((struct span){ file->build_id.bytes, file->build_id.size }));
	} else if (file->inode) {
		add_int(d, "major", file->major);
		add_int(d, "minor", file->minor);
		add_int(d, "inode", file->inode);
		add_int(d, "generation", file->generation);
	}
	add_text(d, "path", file->path);
	emit(d);
}

static void decode_comm(struct decoding *d)
{
	struct comm_record comm;
	decoded(d, record_decode_comm(d->record, &comm));
	set_thread(d, comm.pid, comm.tid);
	add_text(d, "comm", comm.name);
	add_flag(d, "exec", comm.exec);
	emit(d);
}

static void decode_task(struct decoding *d)
{
	struct task_record task;
	decoded(d, record_decode_task(d->record, &task));
	set_thread(d, task.pid, task.tid);
	add_int(d, "parent_pid", task.parent_pid);
	add_int(d, "parent_tid", task.parent_tid);
	emit(d);
}

static void decode_lost(struct decoding *d)
{
	uint64_t count;
	decoded(d, record_decode_lost(d->record, &count));
	add_event(d, d->record->type == RECORD_LOST ? cursor_u64(&d->body) : 0);
	add_int(d, "count", count);
	emit(d);
}

static void decode_throttle(struct decoding *d)
{
	add_flag(d, "throttled", d->record->type == RECORD_THROTTLE);
	cursor_u64(&d->body); // a second reading of the clock
	add_event(d, cursor_u64(&d->body));
	add_int(d, "stream_id", cursor_u64(&d->body));
	emit(d);
}

static void emit_read_values(struct decoding *d)
{
	uint64_t format = d->record->event->attr.read_format;
	struct read_values read = read_values_decode(&d->body, format);
	for (struct read_value value; read_values_next(&read, &value);) {
		add(d, "sample_id", STYLE_PLAIN, value_null());
		add_event(d, value.id);
		add_int(d, "value", value.value);
		add(d, "enabled_ns", STYLE_PLAIN,
		    value_int_if(format & PERF_FORMAT_TOTAL_TIME_ENABLED, read.enabled_ns));
		add(d, "running_ns", STYLE_PLAIN,
		    value_int_if(format & PERF_FORMAT_TOTAL_TIME_RUNNING, read.running_ns));
		add(d, "lost", STYLE_PLAIN, value_int_if(format & FORMAT_LOST, value.lost));
		emit(d);
	}
}

static void decode_read(struct decoding *d)
{
	take_thread(d);
	if (decoded(d, d->record->event))
		emit_read_values(d);
}

static void decode_aux(struct decoding *d)
{
	add_int(d, "ring_offset", cursor_u64(&d->body));
	add_int(d, "size", cursor_u64(&d->body));
	uint64_t flags = cursor_u64(&d->body);
	add_flag(d, "truncated", flags & PERF_AUX_FLAG_TRUNCATED);
	add_flag(d, "overwritten", flags & PERF_AUX_FLAG_OVERWRITE);
	add_flag(d, "partial", flags & PERF_AUX_FLAG_PARTIAL);
	add_flag(d, "collided", flags & PERF_AUX_FLAG_COLLISION);
	add_int(d, "format", flags >> 8 & 0xff);
	emit(d);
}

static void decode_itrace_start(struct decoding *d)
{
	take_thread(d);
	emit(d);
}

static void decode_switch(struct decoding *d)
{
	bool cpu_wide = d->record->type == RECORD_SWITCH_CPU_WIDE;
	add_flag(d, "out", d->record->misc & PERF_RECORD_MISC_SWITCH_OUT);
	add_flag(d, "preempted", d->record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	add(d, "other_pid", STYLE_PLAIN,
	    value_not_negative(cpu_wide ? (int32_t)cursor_u32(&d->body) : NO_ID));
	add(d, "other_tid", STYLE_PLAIN,
	    value_not_negative(cpu_wide ? (int32_t)cursor_u32(&d->body) : NO_ID));
	emit(d);
}

static void decode_namespaces(struct decoding *d)
{
	static const char *const kinds[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	take_thread(d);
	for (size_t i = 0, count = take_count(d, 16); i < count; i++) {
		char number[24];
		snprintf(number, sizeof(number), "%zu", i);
		add_text(d, "kind", i < ARRAY_SIZE(kinds) ? kinds[i] : number);
		add_int(d, "device", cursor_u64(&d->body));
		add_int(d, "inode", cursor_u64(&d->body));
		emit(d);
	}
}

static void decode_ksymbol(struct decoding *d)
{
	struct ksymbol_record ksymbol;
	decoded(d, record_decode_ksymbol(d->record, &ksymbol));
	add_hex(d, "address", ksymbol.start);
	add_int(d, "size", ksymbol.size);
	add_text(d, "kind",
		 ksymbol.kind == PERF_RECORD_KSYMBOL_TYPE_BPF	? "bpf"
		 : ksymbol.kind == PERF_RECORD_KSYMBOL_TYPE_OOL ? "out of line"
								: "unknown");
	add_flag(d, "unregistered", ksymbol.unregister);
	add_text(d, "name", ksymbol.name);
	emit(d);
}

static void decode_bpf_event(struct decoding *d)
{
	uint16_t kind = cursor_u16(&d->body);
	add_text(d, "kind",
		 kind == PERF_BPF_EVENT_PROG_LOAD     ? "load"
		 : kind == PERF_BPF_EVENT_PROG_UNLOAD ? "unload"
						      : "unknown");
	add_int(d, "flags", cursor_u16(&d->body));
	add_int(d, "program", cursor_u32(&d->body));
	take_bytes(d, "tag", 8);
	emit(d);
}

static void decode_cgroup(struct decoding *d)
{
	struct cgroup_record cgroup;
	decoded(d, record_decode_cgroup(d->record, &cgroup));
	add_int(d, "cgroup", cgroup.id);
	add_text(d, "path", cgroup.path);
	emit(d);
}

static void decode_text_poke(struct decoding *d)
{
	add_hex(d, "address", cursor_u64(&d->body));
	uint16_t old_size = cursor_u16(&d->body);
	uint16_t new_size = cursor_u16(&d->body);
	take_bytes(d, "old_bytes", old_size);
	take_bytes(d, "new_bytes", new_size);
	emit(d);
}

static void decode_hardware_id(struct decoding *d)
{
	add_event(d, 0);
	add_hex(d, "hardware_id", cursor_u64(&d->body));
	emit(d);
}

static void decode_deferred_chain(struct decoding *d)
{
	uint64_t cookie = cursor_u64(&d->body);
	for (uint64_t left = take_count(d, 8); left; left--) {
		add_hex(d, "cookie", cookie);
		add_hex(d, "ip", cursor_u64(&d->body));
		emit(d);
	}
}

static void decode_auxtrace(struct decoding *d)
{
	uint64_t size = cursor_u64(&d->body);
	add_int(d, "ring_offset", cursor_u64(&d->body));
	add_hex(d, "reference", cursor_u64(&d->body));
	add_int(d, "ring", cursor_u32(&d->body));
	d->entry.tid = cursor_u32(&d->body);
	d->entry.cpu = cursor_u32(&d->body);
	cursor_u32(&d->body);
	take_bytes(d, "bytes", size);
	emit(d);
}

static void decode_id_index(struct decoding *d)
{
	for (uint64_t left = take_count(d, 32); left; left--) {
		uint64_t id = cursor_u64(&d->body);
		add_int(d, "id", id);
		add_event(d, id);
		add_int(d, "ring", cursor_u64(&d->body));
		add_int(d, "cpu", cursor_u64(&d->body));
		add_int(d, "tid", cursor_u64(&d->body));
		emit(d);
	}
}

static void decode_stat(struct decoding *d)
{
	add_event(d, cursor_u64(&d->body));
	add_int(d, "cpu_index", (int32_t)cursor_u32(&d->body));
	add_int(d, "thread_index", (int32_t)cursor_u32(&d->body));
	add_int(d, "value", cursor_u64(&d->body));
	add_int(d, "enabled_ns", cursor_u64(&d->body));
	add_int(d, "running_ns", cursor_u64(&d->body));
	emit(d);
}

static void decode_stat_round(struct decoding *d)
{
	add_flag(d, "final", cursor_u64(&d->body));
	add_int(d, "elapsed_ns", cursor_u64(&d->body));
	emit(d);
}

static void decode_time_conv(struct decoding *d)
{
	add_int(d, "shift", cursor_u64(&d->body));
	add_int(d, "multiplier", cursor_u64(&d->body));
	add_int(d, "zero", cursor_u64(&d->body));
	emit(d);
}

static void decode_bytes(struct decoding *d)
{
	add_int(d, "type", d->record->type);
	add_hex(d, "misc", d->record->misc);
	take_bytes(d, "bytes", d->body.left);
	emit(d);
}

static const struct layout {
	void (*decode)(struct decoding *d);
	enum table_id table;
} layouts[] = {
	// The tables of the first few are the task model's.
	[RECORD_MMAP] = { decode_mmap, TABLE_COUNT },
	[RECORD_MMAP2] = { decode_mmap, TABLE_COUNT },
	[RECORD_COMM] = { decode_comm, TABLE_COUNT },
	[RECORD_FORK] = { decode_task, TABLE_COUNT },
	[RECORD_EXIT] = { decode_task, TABLE_COUNT },
	[RECORD_LOST] = { decode_lost, TABLE_COUNT },
	[RECORD_LOST_SAMPLES] = { decode_lost, TABLE_COUNT },
	[RECORD_CALLCHAIN_DEFERRED] = { decode_deferred_chain, TABLE_COUNT },
	[RECORD_THROTTLE] = { decode_throttle, TABLE_THROTTLES },
	[RECORD_UNTHROTTLE] = { decode_throttle, TABLE_THROTTLES },
	[RECORD_READ] = { decode_read, TABLE_READ_VALUES },
	[RECORD_AUX] = { decode_aux, TABLE_AUX_UPDATES },
	[RECORD_ITRACE_START] = { decode_itrace_start, TABLE_ITRACE_STARTS },
	[RECORD_SWITCH] = { decode_switch, TABLE_CONTEXT_SWITCHES },
	[RECORD_SWITCH_CPU_WIDE] = { decode_switch, TABLE_CONTEXT_SWITCHES },
	[RECORD_NAMESPACES] = { decode_namespaces, TABLE_NAMESPACES },
	[RECORD_AUX_OUTPUT_HW_ID] = { decode_hardware_id, TABLE_AUX_HARDWARE_IDS },
	[RECORD_KSYMBOL] = { decode_ksymbol, TABLE_KSYMBOLS },
	[RECORD_BPF_EVENT] = { decode_bpf_event, TABLE_BPF_EVENTS },
	[RECORD_CGROUP] = { decode_cgroup, TABLE_CGROUPS },
	[RECORD_TEXT_POKE] = { decode_text_poke, TABLE_TEXT_POKES },
	[RECORD_AUXTRACE] = { decode_auxtrace, TABLE_AUX_PAYLOADS },
	[RECORD_ID_INDEX] = { decode_id_index, TABLE_COUNT },
	[RECORD_STAT] = { decode_stat, TABLE_COUNT },
	[RECORD_STAT_ROUND] = { decode_stat_round, TABLE_COUNT },
	[RECORD_TIME_CONV] = { decode_time_conv, TABLE_COUNT },
};

static struct layout undecoded(uint32_t type)
{
	return (struct layout){ decode_bytes, type < RECORD_FIRST_USER_TYPE ? TABLE_UNKNOWN_RECORDS
									    : TABLE_COUNT };
}

static struct layout layout_of(uint32_t type)
{
	return type < ARRAY_SIZE(layouts) && layouts[type].decode ? layouts[type] : undecoded(type);
}

enum table_id record_fields_table(uint32_t type)
{
	return layout_of(type).table;
}

static bool decode_as(struct decoding d, struct layout layout)
{
	d.entry.table = layout.table;
	layout.decode(&d);
	return !d.body.overrun;
}

void record_fields_decode(const struct record *record, const struct event_list *events,
			  record_entry_fn *take, void *context)
{
	struct sample_id id = record_sample_id(record);
	struct decoding d = { record,
			      events,
			      record_body(record),
			      { .pid = id.pid, .tid = id.tid, .cpu = id.cpu },
			      take,
			      context };
	if (decode_as(d, layout_of(record->type)))
		return;
	// It may lack even its trailer.
	d.body = cursor_of(record->bytes + RECORD_HEADER_SIZE, record->size - RECORD_HEADER_SIZE,
			   record->big_endian);
	decode_as(d, undecoded(record->type));
}

void record_fields_decode_counters(const struct record *record, const struct event_list *events,
				   struct span read, record_entry_fn *take, void *context)
{
	struct decoding d = { record,
			      events,
			      cursor_of(read.data, read.size, record->big_endian),
			      { TABLE_READ_VALUES, NO_ID, NO_ID, NO_ID },
			      take,
			      context };
	emit_read_values(&d);
}
