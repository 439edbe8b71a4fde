#include "record/proc_snapshot.h"

#include "kernel/live/cgroup.h"
#include "kernel/live/kernel_maps.h"
#include "kernel/live/record_clock.h"

void census_deinit(struct census *census)
{
	hash_map_deinit(&census->born);
	hash_map_deinit(&census->described);
}

void census_see(struct census *census, const struct record *record)
{
	struct task_record task;
	if (record->type != RECORD_FORK || !record_decode_task(record, &task))
		return;
	if (!census->started)
		hash_map_set(&census->born, task.tid, 0, true);
	if (!census->after_gap || task.pid == task.parent_pid)
		return;
	if (hash_map_get(&census->described, task.parent_pid, 0))
		hash_map_set(&census->described, task.pid, 0, true);
	else
		hash_map_remove(&census->described, task.pid, 0);
}

static void describe_process(struct census *census, const struct record_builder *b, int32_t pid)
{
	if (hash_map_get(&census->born, pid, 0))
		return;
	const struct record_options *options = census->plan->options;
	AUTO_FREE id_list tids = { 0 };
	proc_list_threads(pid, &tids);
	vector_for_each(tid, &tids) {
		if (hash_map_get(&census->born, *tid, 0))
			continue;
		// Later on, a FORK would make a second task of one that is known.
		if (!census->started)
			proc_build_fork(b, pid, *tid);
		proc_build_comm(b, pid, *tid);
		if (options->namespaces)
			proc_build_namespaces(b, pid, *tid);
	}
	// The main thread shows no maps if it has ended ahead of the others.
	vector_for_each(tid, &tids)
		if (proc_build_maps(b, pid, *tid, options->data_addresses))
			break;
}

void census_start(struct census *census, const struct record_builder *b)
{
	const struct plan *plan = census->plan;
	if (plan_samples_kernel(plan))
		kernel_maps_build(b);
	if (plan->options->all_cgroups)
		cgroup_build_records(b);
	AUTO_FREE id_list everything = { 0 };
	if (plan->targets.scope == SCOPE_CPUS)
		proc_list_processes(&everything);
	vector_for_each(pid, everything.count ? &everything : &plan->targets.processes)
		describe_process(census, b, *pid);
	census->started = true;
	hash_map_deinit(&census->born);
}

void census_cover(struct census *census, const struct record_builder *b, int32_t pid)
{
	uint32_t *described = hash_map_slot(&census->described, pid, 0);
	if (*described)
		return;
	*described = true;
	// Timed ahead of the reading, so that the kernel's word on any later change overrides ours.
	struct record_builder now = *b;
	now.time = record_clock_now_ns(census->plan->options->clock);
	describe_process(census, &now, pid);
}

/** Covers the processes whose parents are covered. Returns whether there were any. */
static bool cover_children(struct census *census, const struct record_builder *b,
			   const id_list *pids, const id_list *parents)
{
	size_t before = census->described.count;
	for (size_t i = 0; i < pids->count; i++)
		if (hash_map_get(&census->described, parents->items[i], 0))
			census_cover(census, b, pids->items[i]);
	return census->described.count > before;
}

void census_catch_up(struct census *census, const struct record_builder *b)
{
	const struct targets *targets = &census->plan->targets;
	census->after_gap = true;
	hash_map_clear(&census->described);
	AUTO_FREE id_list pids = { 0 };
	proc_list_processes(&pids);
	if (targets->scope == SCOPE_COMMAND)
		census_cover(census, b, targets->all.items[0].pid);
	vector_for_each(pid, targets->scope == SCOPE_CPUS ? &pids : &targets->processes)
		census_cover(census, b, *pid);
	if (targets->scope == SCOPE_CPUS)
		return;

	AUTO_FREE id_list parents = { 0 };
	vector_for_each(pid, &pids)
		vector_push(&parents, proc_parent_of(*pid));
	while (cover_children(census, b, &pids, &parents))
		continue;
}
