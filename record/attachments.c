#include "record/attachments.h"

#include <assert.h>
#include <unistd.h>

#include "kernel/live/proc.h"
#include "kernel/live/record_clock.h"

enum {
	MOST_CLONE_WAITS = 200
};

struct attachment *attachments_begin(struct attachments *set, int32_t tid)
{
	uint32_t *id = hash_map_slot(&set->ids, tid, 0);
	*id = *id ?: set->all.count + 1;
	struct attachment *attachment = vector_at(&set->all, *id - 1);
	*attachment = (struct attachment){ tid, .from_ns = record_clock_now_ns(set->clock) };
	return attachment;
}

/** Elapsed time proves nothing, since a thread may wait for a CPU in the middle of clone(). */
static bool try_to_settle(const struct attachments *set, struct attachment *attachment)
{
	struct task_stat task;
	if (attachment->settled_ns)
		return true;
	if (proc_read_stat(attachment->tid, &task) && (task.state == 'R' || task.state == 'D')) {
		uint64_t cpu_ns = proc_cpu_time_ns(attachment->tid);
		if (!attachment->enough_cpu_ns)
			attachment->enough_cpu_ns = cpu_ns + CLONE_IN_PROGRESS_US * NS_PER_US;
		if (cpu_ns < attachment->enough_cpu_ns)
			return false;
	}
	attachment->settled_ns = record_clock_now_ns(set->clock);
	return true;
}

void attachments_end(struct attachments *set, struct attachment *attachment, bool is_counted)
{
	attachment->is_counted = is_counted;
	attachment->opened_ns = record_clock_now_ns(set->clock);
	try_to_settle(set, attachment);
}

void attachments_settle(struct attachments *set)
{
	unsigned waits = 0;
	vector_for_each(attachment, &set->all) {
		for (; !try_to_settle(set, attachment) && waits < MOST_CLONE_WAITS; waits++)
			usleep(CLONE_IN_PROGRESS_US);
		attachment->settled_ns = attachment->settled_ns ?: record_clock_now_ns(set->clock);
	}
}

typedef VECTOR(struct task_record) fork_list;

static void read_forks(const ring_list *rings, fork_list *forks)
{
	const struct event_list no_events = { .big_endian = HOST_BIG_ENDIAN };
	AUTO_FREE uint8_t *scratch = mem_alloc(LARGEST_RECORD);
	vector_for_each(ring, rings) {
		struct ring view = ring->ring;
		ring_begin(&view);
		for (struct span bytes; ring_next(&view, scratch, &bytes);) {
			struct record record;
			struct task_record task;
			record_parse(&no_events, bytes.data, bytes.size, &record);
			if (record.type == RECORD_FORK && record_decode_task(&record, &task))
				vector_push(forks, task);
		}
	}
}

static int compare_forks(const void *left, const void *right)
{
	const struct task_record *a = left, *b = right;
	return COMPARE(a->time, b->time);
}

void attachments_classify(struct attachments *set)
{
	AUTO_FREE fork_list forks = { 0 };
	read_forks(set->rings, &forks);
	vector_sort(&forks, compare_forks);
	hash_map_clear(&set->inheritors);
	vector_for_each(child, &forks) {
		uint32_t id = hash_map_get(&set->ids, child->parent_tid, 0);
		struct attachment *parent =
			id && set->all.items[id - 1].is_counted ? &set->all.items[id - 1] : NULL;
		assert(!parent || parent->settled_ns);
		if (parent ? child->time > parent->opened_ns
			   : hash_map_get(&set->inheritors, child->parent_tid, 0))
			hash_map_set(&set->inheritors, child->tid, 0, true);
		if (parent && child->time >= parent->from_ns && child->time <= parent->settled_ns)
			parent->raced = true;
	}
}

void attachments_deinit(struct attachments *set)
{
	vector_deinit(&set->all);
	hash_map_deinit(&set->ids);
	hash_map_deinit(&set->inheritors);
}
