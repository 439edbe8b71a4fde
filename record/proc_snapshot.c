#include "record/proc_snapshot.h"

#include "kernel/live/cgroup.h"
#include "kernel/live/kernel_maps.h"
#include "kernel/live/record_clock.h"

enum {
	MOST_DESCRIBED = 1 << 15
};

void proc_snapshot_deinit(struct proc_snapshot *snapshot)
{
	hash_map_deinit(&snapshot->born);
	hash_map_deinit(&snapshot->described);
}

void proc_snapshot_note_record(struct proc_snapshot *snapshot, const struct record *record)
{
	struct task_record task;
	if (record->type != RECORD_FORK || !record_decode_task(record, &task))
		return;
	if (!snapshot->started)
		hash_map_set(&snapshot->born, task.tid, 0, true);
	if (!snapshot->after_gap || task.pid == task.parent_pid)
		return;
	// Most have ended by then, and to describe the others once more does no harm.
	if (snapshot->described.count >= MOST_DESCRIBED)
		hash_map_clear(&snapshot->described);
	if (hash_map_get(&snapshot->described, task.parent_pid, 0))
		hash_map_set(&snapshot->described, task.pid, 0, true);
	else
		hash_map_remove(&snapshot->described, task.pid, 0);
}

static void describe_process(struct proc_snapshot *snapshot, const struct record_builder *b,
			     int32_t pid)
{
	if (hash_map_get(&snapshot->born, pid, 0))
		return;
	const struct record_options *options = snapshot->plan->options;
	AUTO_FREE id_list tids = { 0 };
	proc_list_threads(pid, &tids);
	vector_for_each(tid, &tids) {
		if (hash_map_get(&snapshot->born, *tid, 0))
			continue;
		// Later on, a FORK would make a second task of one that is known.
		if (!snapshot->started)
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

void proc_snapshot_take(struct proc_snapshot *snapshot, const struct record_builder *b)
{
	const struct plan *plan = snapshot->plan;
	if (plan_samples_kernel(plan))
		kernel_maps_build(b);
	if (plan->options->all_cgroups)
		cgroup_build_records(b);
	AUTO_FREE id_list everything = { 0 };
	if (plan->targets.scope == SCOPE_CPUS)
		proc_list_processes(&everything);
	vector_for_each(pid, everything.count ? &everything : &plan->targets.processes)
		describe_process(snapshot, b, *pid);
	snapshot->started = true;
	hash_map_deinit(&snapshot->born);
}

void proc_snapshot_add_process(struct proc_snapshot *snapshot, const struct record_builder *b,
			       int32_t pid)
{
	uint32_t *described = hash_map_slot(&snapshot->described, pid, 0);
	if (*described)
		return;
	*described = true;
	// Stamped before /proc is read, so that the kernel's record of a later change sorts after
	// it.
	struct record_builder now = *b;
	now.time = record_clock_now_ns(snapshot->plan->options->clock);
	describe_process(snapshot, &now, pid);
}

/** Adds the processes whose parents were added. Returns whether there were any. */
static bool add_children(struct proc_snapshot *snapshot, const struct record_builder *b,
			 const id_list *pids, const id_list *parents)
{
	size_t before = snapshot->described.count;
	for (size_t i = 0; i < pids->count; i++)
		if (hash_map_get(&snapshot->described, parents->items[i], 0))
			proc_snapshot_add_process(snapshot, b, pids->items[i]);
	return snapshot->described.count > before;
}

void proc_snapshot_retake(struct proc_snapshot *snapshot, const struct record_builder *b)
{
	const struct targets *targets = &snapshot->plan->targets;
	snapshot->after_gap = true;
	hash_map_clear(&snapshot->described);
	AUTO_FREE id_list pids = { 0 };
	proc_list_processes(&pids);
	if (targets->scope == SCOPE_COMMAND)
		proc_snapshot_add_process(snapshot, b, targets->all.items[0].pid);
	vector_for_each(pid, targets->scope == SCOPE_CPUS ? &pids : &targets->processes)
		proc_snapshot_add_process(snapshot, b, *pid);
	if (targets->scope == SCOPE_CPUS)
		return;

	AUTO_FREE id_list parents = { 0 };
	vector_for_each(pid, &pids)
		vector_push(&parents, proc_parent_of(*pid));
	while (add_children(snapshot, b, &pids, &parents))
		continue;
}
