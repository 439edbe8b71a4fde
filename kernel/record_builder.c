#include "kernel/record_builder.h"

#include <limits.h>
#include <sys/mman.h>

static void add_u64(const struct record_builder *b, uint64_t value)
{
	buffer_add_u64(b->out, value, b->events->big_endian);
}

static void add_pair(const struct record_builder *b, uint32_t first, uint32_t second)
{
	buffer_add_u32(b->out, first, b->events->big_endian);
	buffer_add_u32(b->out, second, b->events->big_endian);
}

static void add_name(const struct record_builder *b, const char *name)
{
	buffer_add(b->out, name, strnlen(name, PATH_MAX - 1));
	buffer_add_byte(b->out, 0);
}

size_t record_build_start(const struct record_builder *b, uint32_t type, uint16_t misc)
{
	size_t start = b->out->size;
	buffer_add_u32(b->out, type, b->events->big_endian);
	buffer_add_u16(b->out, misc, b->events->big_endian);
	buffer_add_u16(b->out, 0, b->events->big_endian);
	return start;
}

size_t record_build_sample(const struct record_builder *b, const struct event *event, uint16_t misc,
			   uint64_t ip, int32_t pid, int32_t tid)
{
	size_t start = record_build_start(b, RECORD_SAMPLE, misc);
	add_u64(b, event->ids.items[0]);
	add_u64(b, ip);
	add_pair(b, pid, tid);
	add_u64(b, b->time);
	add_pair(b, b->cpu, 0);
	return start;
}

static void add_trailer(const struct record_builder *b, int32_t pid, int32_t tid)
{
	const struct event *event = b->events->all.items[0];
	if (!event->trailer_size)
		return;
	uint64_t id = event->ids.count ? event->ids.items[0] : 0;
	if (event_samples(event, PERF_SAMPLE_TID))
		add_pair(b, pid, tid);
	if (event_samples(event, PERF_SAMPLE_TIME))
		add_u64(b, b->time);
	if (event_samples(event, PERF_SAMPLE_ID))
		add_u64(b, id);
	if (event_samples(event, PERF_SAMPLE_STREAM_ID))
		add_u64(b, id);
	if (event_samples(event, PERF_SAMPLE_CPU))
		add_pair(b, b->cpu, 0);
	if (event_samples(event, PERF_SAMPLE_IDENTIFIER))
		add_u64(b, id);
}

void record_build_finish(const struct record_builder *b, size_t start, int32_t pid, int32_t tid)
{
	bool big_endian = b->events->big_endian;
	buffer_add_repeated(b->out, 0, -(b->out->size - start) % 8);
	uint32_t type = load_u32(b->out->data + start, big_endian);
	if (type != RECORD_SAMPLE && type < RECORD_FIRST_USER_TYPE)
		add_trailer(b, pid, tid);
	store_u16(b->out->data + start + 6, b->out->size - start, big_endian);
}

void record_build_mmap(const struct record_builder *b, const struct mmap_record *mmap,
		       unsigned cpumode)
{
	const struct file_identity *file = &mmap->file;
	uint16_t misc = cpumode | (file->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0) |
			(mmap->prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA);
	size_t start = record_build_start(b, RECORD_MMAP2, misc);
	add_pair(b, mmap->pid, mmap->tid);
	add_u64(b, mmap->start);
	add_u64(b, mmap->size);
	add_u64(b, mmap->file_offset);
	if (file->build_id.size) {
		buffer_add_u32(b->out, file->build_id.size, false);
		buffer_add(b->out, file->build_id.bytes, sizeof(file->build_id.bytes));
	} else {
		add_pair(b, file->major, file->minor);
		add_u64(b, file->inode);
		add_u64(b, file->generation);
	}
	add_pair(b, mmap->prot, mmap->flags);
	add_name(b, file->path);
	record_build_finish(b, start, mmap->pid, mmap->tid);
}

void record_build_comm(const struct record_builder *b, const struct comm_record *comm)
{
	size_t start =
		record_build_start(b, RECORD_COMM, comm->exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
	add_pair(b, comm->pid, comm->tid);
	add_name(b, comm->name);
	record_build_finish(b, start, comm->pid, comm->tid);
}

void record_build_task(const struct record_builder *b, uint32_t type, uint16_t misc,
		       const struct task_record *task)
{
	size_t start = record_build_start(b, type, misc);
	add_pair(b, task->pid, task->parent_pid);
	add_pair(b, task->tid, task->parent_tid);
	add_u64(b, task->time);
	record_build_finish(b, start, task->pid, task->tid);
}

void record_build_lost(const struct record_builder *b, uint64_t id, uint64_t count)
{
	size_t start = record_build_start(b, RECORD_LOST, 0);
	add_u64(b, id);
	add_u64(b, count);
	record_build_finish(b, start, NO_ID, NO_ID);
}

void record_build_lost_since(const struct record_builder *b, uint64_t count, uint64_t since)
{
	size_t start = record_build_start(b, RECORD_LOST, 0);
	add_u64(b, 0);
	add_u64(b, count);
	add_u64(b, since);
	record_build_finish(b, start, NO_ID, NO_ID);
}

void record_build_switch(const struct record_builder *b, uint16_t misc, int32_t pid, int32_t tid)
{
	record_build_finish(b, record_build_start(b, RECORD_SWITCH, misc), pid, tid);
}

void record_build_pause(const struct record_builder *b)
{
	record_build_switch(b, PERF_RECORD_MISC_SWITCH_OUT, NO_ID, NO_ID);
}
