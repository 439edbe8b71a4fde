#include "resolve/archive/live_maps.h"

#include "base/clock.h"
#include "kernel/live/proc.h"
#include "kernel/live/record_clock.h"
#include "resolve/binaries/expiry.h"

enum {
	MANY_MAPPINGS = 4096,
	SHORTEST_INTERVAL_S = 10,
	LONGEST_INTERVAL_S = 600,
	MISSING_CHECK_S = 3,
	LAST_SAMPLE_MS = 100, // after its exit, a process is sampled for a little longer
};

/** What /proc showed of a process, between two times. */
struct maps_reading {
	int32_t pid;
	uint32_t process_id;
	uint64_t start_time, end_time;
	mapped_ranges ranges;
};

void live_maps_deinit(struct live_maps *maps)
{
	vector_for_each(reading, &maps->readings)
		vector_deinit(&reading->ranges);
	vector_deinit(&maps->readings);
	vector_deinit(&maps->missing);
}

static void read_maps(struct live_maps *maps, struct process *process)
{
	const struct thread *thread = LIST_FIRST(&process->live_threads);
	struct maps_reading reading = { process->pid, process->id,
					record_clock_now_ns(maps->clock) };
	bool is_whole = thread && proc_read_ranges(process->pid, thread->tid, &reading.ranges);
	reading.end_time = record_clock_now_ns(maps->clock);

	struct maps_check *check = &process->check;
	uint32_t interval_s = check->new_mappings ? 0 : 2 * check->interval_s;
	*check = (struct maps_check){
		.time = reading.end_time,
		.interval_s = MIN(MAX(interval_s, SHORTEST_INTERVAL_S), LONGEST_INTERVAL_S),
		.mappings = reading.ranges.count,
	};
	if (is_whole)
		vector_push(&maps->readings, reading);
	else
		vector_deinit(&reading.ranges);
}

void live_maps_take(struct live_maps *maps, const struct record *record)
{
	struct mmap_record mmap;
	const struct thread *thread =
		record_decode_mmap(record, &mmap) ? tasks_find_thread(maps->tasks, mmap.pid) : NULL;
	if (!thread)
		return;
	struct maps_check *check = &thread->process->check;
	check->interval_s = SHORTEST_INTERVAL_S;
	if (++check->new_mappings >= MAX(check->mappings, MANY_MAPPINGS))
		read_maps(maps, thread->process);
}

/** A JIT may make its code writable for a while, but a library's place may go to plain data. */
static bool may_be_mapped(const void *context, const struct mapping *mapping)
{
	const struct maps_reading *reading = context;
	if (mapping->time >= reading->start_time)
		return true;
	bool is_library = mapping->executable && mapping->binary->kind == BINARY_FILE;
	const struct mapped_range *ranges = reading->ranges.items;
	size_t count = reading->ranges.count;
	for (size_t i = BISECT(ranges, count, range, range->end <= mapping->start);
	     i < count && ranges[i].start < mapping->end; i++)
		if (!is_library || !ranges[i].is_plain_data)
			return true;
	return false;
}

void live_maps_advance(struct live_maps *maps, uint64_t time)
{
	size_t kept = 0;
	vector_for_each(reading, &maps->readings) {
		if (reading->end_time >= time) {
			maps->readings.items[kept++] = *reading;
			continue;
		}
		const struct thread *thread = tasks_find_thread(maps->tasks, reading->pid);
		if (thread && thread->process->id == reading->process_id)
			tasks_filter_maps(maps->tasks, thread->process, may_be_mapped, reading);
		vector_deinit(&reading->ranges);
	}
	maps->readings.count = kept;
}

static void mark_binaries(const struct mapping_node *node, uint64_t time)
{
	for (; node; node = node->children[1]) {
		mark_binaries(node->children[0], time);
		if (node->mapping.binary)
			binary_mark_mapped(node->mapping.binary, time);
	}
}

/** After a loss of records it may have threads that are unknown, so the kernel is asked too. */
static bool is_gone(const struct process *process, uint64_t time)
{
	return LIST_EMPTY(&process->live_threads) &&
	       process->exit_time + LAST_SAMPLE_MS * NS_PER_MS < time && !proc_exists(process->pid);
}

static void sweep_process(struct live_maps *maps, struct process *process, uint64_t time)
{
	if (!process->space.root && !process->inherited.root && !process->jit)
		return;
	if (is_gone(process, time)) {
		process_forget_code(process);
		return;
	}
	mark_binaries(process->space.root, time);
	mark_binaries(process->inherited.root, time);
	if (process->jit)
		binary_mark_mapped(process->jit, time);

	struct maps_check *check = &process->check;
	check->time = check->time ?: time;
	if (check->time + MAX(check->interval_s, SHORTEST_INTERVAL_S) * NS_PER_S < time)
		read_maps(maps, process);
}

/** A thread that the kernel lacks has ended. If no record has said so by that time, one was lost.
 */
static void end_missing_threads(struct live_maps *maps, uint64_t time)
{
	if (time < maps->missing_time)
		return;
	vector_for_each(gone, &maps->missing)
		tasks_end_unseen(maps->tasks, *gone, time);
	maps->missing.count = 0;
	if (time < maps->missing_time + MISSING_CHECK_S * NS_PER_S)
		return;
	const struct thread *thread;
	for (size_t i = 0; (thread = tasks_nth_thread(maps->tasks, i)); i++)
		if (!thread->exited && thread->tid > 0 && !proc_exists(thread->tid))
			vector_push(&maps->missing,
				    (struct ended_thread){ thread->id, thread->tid });
	maps->missing_time = record_clock_now_ns(maps->clock);
}

void live_maps_sweep(struct live_maps *maps, uint64_t time)
{
	end_missing_threads(maps, time);
	live_maps_advance(maps, time);
	AUTO_HASH_MAP swept = { 0 };
	const struct thread *thread;
	for (size_t i = 0; (thread = tasks_nth_thread(maps->tasks, i)); i++)
		if (!(*hash_map_slot(&swept, thread->process->id, 0))++)
			sweep_process(maps, thread->process, time);
}
