#include "record/tracing/switch_history.h"

#include <sys/mman.h>
#include <time.h>

#include "base/file.h"
#include "kernel/live/perf_event.h"
#include "kernel/record.h"

struct switch_entry {
	struct perf_event_header header;
	uint32_t pid, tid; // they make its size divide the ring's
	uint64_t time_ns;
	uint32_t cpu, reserved;
};

static size_t mapping_size(void)
{
	return 2 * (size_t)getpagesize();
}

void switch_history_open(struct switch_history *history, int32_t tid)
{
	struct attr attr = perf_event_dummy();
	attr.flags &= ~ATTR_DISABLED;
	attr.flags |=
		ATTR_CONTEXT_SWITCH | ATTR_WRITE_BACKWARD | ATTR_SAMPLE_ID_ALL | ATTR_USE_CLOCKID;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	attr.clockid = CLOCK_MONOTONIC;
	AUTO_CLOSE int fd = perf_event_open(&attr, (struct event_place){ tid, .cpu = -1 }, -1);
	void *mapping = mmap(NULL, mapping_size(), PROT_READ, MAP_SHARED, fd, 0);
	history->mapping = mapping == MAP_FAILED ? NULL : mapping;
}

void switch_history_close(struct switch_history *history)
{
	if (history->mapping)
		munmap(TAKE(history->mapping), mapping_size());
}

/** The latest has age 0. NULL if there is none so old. */
static const struct switch_entry *entry_of_age(const struct switch_history *history, size_t age)
{
	const struct perf_event_mmap_page *page = history->mapping;
	size_t back = age * sizeof(struct switch_entry);
	if (!page || back >= page->data_size)
		return NULL;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	const struct switch_entry *entry = (const void *)((const char *)page + page->data_offset +
							  (head + back) % page->data_size);
	return entry->header.type == RECORD_SWITCH ? entry : NULL;
}

int32_t switch_history_cpu(const struct switch_history *history)
{
	const struct switch_entry *entry = entry_of_age(history, 0);
	return entry ? (int32_t)entry->cpu : NO_ID;
}

uint64_t switch_history_sleep_ns(const struct switch_history *history)
{
	const struct switch_entry *entry;
	for (size_t age = 1; (entry = entry_of_age(history, age)); age++)
		if (entry->header.misc & PERF_RECORD_MISC_SWITCH_OUT &&
		    !(entry->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
			return entry->time_ns;
	return 0;
}
