/**
 * @file
 * Decides in the kernel whether a task is one that we record.
 *
 * The kernel already keeps that list: it hands our side-band event down to each new task, and takes
 * it away at exit, or at the exec of a set-user-ID program. So a task is ours while it has an event
 * that bears our mark, and that no longer waits for the command's exec. No pid is involved.
 * Another program's task has, as a rule, no events at all.
 */
#pragma once

enum {
	// Ours is the first, unless others were opened after it.
	EVENTS_IN_A_SEARCH = 32,
	MOST_SEARCHES = 32,
	FOUND = 0,
};

static __always_inline bool is_marked(__u64 entry)
{
	const struct perf_event *event =
		(const void *)(entry - bpf_core_field_offset(struct perf_event, event_entry));
	struct perf_event_attr attr;
	bpf_core_read(&attr, PERF_ATTR_SIZE_VER1, &event->attr);
	return attr.config2 == settings.mark && !attr.enable_on_exec;
}

/** Returns FOUND, or where to go on. It is global, so that it is verified only once. */
__noinline __u64 search_events(__u64 entry, __u64 head)
{
	for (int i = 0; i < EVENTS_IN_A_SEARCH && entry != head; i++) {
		if (is_marked(entry))
			return FOUND;
		entry = (__u64)BPF_CORE_READ((const struct list_head *)entry, next) ?: head;
	}
	return entry;
}

static __always_inline bool is_ours(const struct task_struct *task)
{
	const struct task_struct___two_contexts *old = (const void *)task;
	bool has_one_context = bpf_core_field_exists(task->perf_event_ctxp);
	if (has_one_context ? !task->perf_event_ctxp : !old->perf_event_ctxp[1])
		return false;
	// Read again as a number, since the verifier allows no arithmetic on a typed pointer.
	const struct perf_event_context *context = has_one_context
							   ? BPF_CORE_READ(task, perf_event_ctxp)
							   : BPF_CORE_READ(old, perf_event_ctxp[1]);
	__u64 head = (__u64)&context->event_list;
	__u64 entry = (__u64)BPF_CORE_READ(context, event_list.next) ?: head;
	for (int i = 0; i < MOST_SEARCHES && entry != head; i++)
		if ((entry = search_events(entry, head)) == FOUND)
			return true;
	return false;
}

/*
 * A process gives back its memory after its events, and for a short one that is much of its time.
 * So tasks that were ours at their fork or last exec are remembered. The tracepoint at exit would
 * not do: in the stable kernels it comes after both.
 */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, int);
} remembered_tasks SEC(".maps");

static __always_inline void remember(struct task_struct *task)
{
	bpf_task_storage_get(&remembered_tasks, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *arguments)
{
	struct task_struct *child = (void *)arguments[1];
	if (is_ours(child))
		remember(child);
	return 0;
}

/** Once it has been reaped, its samples would have no ids. */
static __always_inline bool is_or_was_ours(struct task_struct *task)
{
	return is_ours(task) || (task->flags & PF_EXITING && task->thread_pid &&
				 bpf_task_storage_get(&remembered_tasks, task, NULL, 0));
}
