#include "kernel/record.h"

#include <sys/mman.h>

const char *record_type_name(uint32_t type)
{
#define NAME(name) [RECORD_##name] = #name
	static const char *const names[] = {
		NAME(MMAP),
		NAME(LOST),
		NAME(COMM),
		NAME(EXIT),
		NAME(THROTTLE),
		NAME(UNTHROTTLE),
		NAME(FORK),
		NAME(READ),
		NAME(SAMPLE),
		NAME(MMAP2),
		NAME(AUX),
		NAME(ITRACE_START),
		NAME(LOST_SAMPLES),
		NAME(SWITCH),
		NAME(SWITCH_CPU_WIDE),
		NAME(NAMESPACES),
		NAME(KSYMBOL),
		NAME(BPF_EVENT),
		NAME(CGROUP),
		NAME(TEXT_POKE),
		NAME(AUX_OUTPUT_HW_ID),
		NAME(CALLCHAIN_DEFERRED),
		NAME(HEADER_ATTR),
		NAME(HEADER_EVENT_TYPE),
		NAME(HEADER_TRACING_DATA),
		NAME(HEADER_BUILD_ID),
		NAME(FINISHED_ROUND),
		NAME(ID_INDEX),
		NAME(AUXTRACE_INFO),
		NAME(AUXTRACE),
		NAME(AUXTRACE_ERROR),
		NAME(THREAD_MAP),
		NAME(CPU_MAP),
		NAME(STAT_CONFIG),
		NAME(STAT),
		NAME(STAT_ROUND),
		NAME(EVENT_UPDATE),
		NAME(TIME_CONV),
		NAME(HEADER_FEATURE),
		NAME(COMPRESSED),
		NAME(FINISHED_INIT),
		NAME(COMPRESSED2),
		NAME(BPF_METADATA),
		NAME(SCHEDSTAT_CPU),
		NAME(SCHEDSTAT_DOMAIN),
	};
	return type < ARRAY_SIZE(names) ? names[type] : NULL;
}

static size_t trailer_size(const struct record *record)
{
	return record->event && record->type != RECORD_SAMPLE ? record->event->trailer_size : 0;
}

struct cursor record_body(const struct record *record)
{
	struct cursor c = cursor_of(record->bytes, record->size, record->big_endian);
	cursor_bytes(&c, RECORD_HEADER_SIZE);
	return cursor_slice(&c, c.left - trailer_size(record));
}

struct sample_id record_sample_id(const struct record *record)
{
	struct sample_id id = { .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID };
	size_t size = trailer_size(record);
	if (!size || RECORD_HEADER_SIZE + size > record->size)
		return id;
	struct cursor c = cursor_of(record->bytes + record->size - size, size, record->big_endian);
	const struct event *event = record->event;
	if (event_samples(event, PERF_SAMPLE_TID)) {
		id.pid = cursor_u32(&c);
		id.tid = cursor_u32(&c);
	}
	if (event_samples(event, PERF_SAMPLE_TIME))
		cursor_u64(&c);
	if (event_samples(event, PERF_SAMPLE_ID))
		id.id = cursor_u64(&c);
	if (event_samples(event, PERF_SAMPLE_STREAM_ID))
		id.stream_id = cursor_u64(&c);
	if (event_samples(event, PERF_SAMPLE_CPU)) {
		id.cpu = cursor_u32(&c);
		cursor_u32(&c);
	}
	if (event_samples(event, PERF_SAMPLE_IDENTIFIER))
		id.id = cursor_u64(&c);
	return id;
}

/** For records that end in a name: some writers leave the trailer off those that they make up. */
static struct cursor body_and_trailer(const struct record *record)
{
	return cursor_of(record->bytes + RECORD_HEADER_SIZE, record->size - RECORD_HEADER_SIZE,
			 record->big_endian);
}

static void decode_file_identity(struct cursor *c, uint16_t misc, struct file_identity *file)
{
	struct cursor fields = cursor_slice(c, 24);
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(&fields);
		if (cursor_bytes(&fields, 3))
			file->build_id = build_id_of(fields.at, size);
		return;
	}
	file->major = cursor_u32(&fields);
	file->minor = cursor_u32(&fields);
	file->inode = cursor_u64(&fields);
	file->generation = cursor_u64(&fields);
}

bool record_decode_mmap(const struct record *record, struct mmap_record *mmap)
{
	struct cursor c = body_and_trailer(record);
	*mmap = (struct mmap_record){ 0 };
	mmap->pid = cursor_u32(&c);
	mmap->tid = cursor_u32(&c);
	mmap->start = cursor_u64(&c);
	mmap->size = cursor_u64(&c);
	mmap->file_offset = cursor_u64(&c);
	if (record->type == RECORD_MMAP2) {
		decode_file_identity(&c, record->misc, &mmap->file);
		mmap->prot = cursor_u32(&c);
		mmap->flags = cursor_u32(&c);
	} else {
		mmap->prot =
			PROT_READ | (record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC);
	}
	mmap->file.path = cursor_string(&c);
	return !c.overrun;
}

bool record_decode_comm(const struct record *record, struct comm_record *comm)
{
	struct cursor c = body_and_trailer(record);
	comm->pid = cursor_u32(&c);
	comm->tid = cursor_u32(&c);
	comm->name = cursor_string(&c);
	comm->exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	return !c.overrun;
}

bool record_decode_task(const struct record *record, struct task_record *task)
{
	struct cursor c = body_and_trailer(record);
	task->pid = cursor_u32(&c);
	task->parent_pid = cursor_u32(&c);
	task->tid = cursor_u32(&c);
	task->parent_tid = cursor_u32(&c);
	task->time = cursor_u64(&c);
	return !c.overrun;
}

bool record_decode_ksymbol(const struct record *record, struct ksymbol_record *ksymbol)
{
	struct cursor c = body_and_trailer(record);
	ksymbol->start = cursor_u64(&c);
	ksymbol->size = cursor_u32(&c);
	ksymbol->kind = cursor_u16(&c);
	ksymbol->unregister = cursor_u16(&c) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	ksymbol->name = cursor_string(&c);
	return !c.overrun;
}

bool record_decode_cgroup(const struct record *record, struct cgroup_record *cgroup)
{
	struct cursor c = body_and_trailer(record);
	cgroup->id = cursor_u64(&c);
	cgroup->path = cursor_string(&c);
	return !c.overrun;
}

bool record_decode_lost(const struct record *record, uint64_t *count)
{
	struct cursor c = body_and_trailer(record);
	if (record->type == RECORD_LOST)
		cursor_u64(&c);
	*count = cursor_u64(&c);
	return !c.overrun;
}
