#include "resolve/tasks/task_snapshot.h"

void task_snapshot_build_ancestor(const struct record_builder *b, int32_t pid, unsigned depth,
				  const struct binary *ancestor)
{
	struct mmap_record mmap = { pid, pid, .file_offset = depth, .file = ancestor->file };
	record_build_mmap(b, &mmap, PERF_RECORD_MISC_USER);
}

static void build_thread(const struct record_builder *b, const struct thread *thread)
{
	const struct process *process = thread->process;
	// The time at which its program started is part of the identity of its anonymous code.
	bool is_leader = thread->tid == process->pid;
	int32_t parent = is_leader ? NO_ID : process->pid;
	uint64_t time = is_leader ? process->program_time : NO_TIME;
	record_build_task(b, RECORD_FORK, time ? 0 : PERF_RECORD_MISC_FORK_EXEC,
			  &(struct task_record){ process->pid, parent, thread->tid, parent, time });
	if (*thread->comm)
		record_build_comm(b,
				  &(struct comm_record){ process->pid, thread->tid, thread->comm });
}

static void build_process(const struct record_builder *b, struct tasks *tasks,
			  const struct thread *leader)
{
	const struct process *process = leader->process;
	build_thread(b, leader);
	for (const struct mapping *m = address_space_above(&process->space, 0); m;
	     m = address_space_above(&process->space, m->end))
		mapping_build_record(b, process->pid, m);
	const struct binary *jit = process->jit;
	for (unsigned depth = 0; jit && (jit = jit->forked_from) && depth < MAX_JIT_ANCESTORS;
	     depth++)
		task_snapshot_build_ancestor(b, process->pid, depth, jit);
	const struct thread *thread;
	LIST_FOREACH(thread, &process->live_threads, live_link)
	if (thread != leader)
		build_thread(b, tasks_find_thread(tasks, thread->tid));
}

void task_snapshot_build(const struct record_builder *b, struct tasks *tasks)
{
	const struct thread *thread;
	for (size_t i = 0; (thread = tasks_nth_thread(tasks, i)); i++)
		if (thread->tid && thread->tid == thread->process->pid &&
		    !LIST_EMPTY(&thread->process->live_threads))
			build_process(b, tasks, thread);
}
