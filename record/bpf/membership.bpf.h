/**
 * @file
 * Decides in the kernel whether a task is one that we record.
 *
 * The kernel already keeps that list: it hands our side-band event down to each new task, and takes
 * it away at exit, or at the exec of a set-user-ID program. So a task is ours while it has an event
 * that bears our mark, and that no longer waits for the command's exec. No pid is involved, and
 * no hook on fork or exit. Another program's task has, as a rule, no events at all.
 */
#pragma once

enum {
	MOST_EVENTS = 1024, // that are searched. Ours is first, unless others were opened after it
	FOUND = 0,
};

/** Returns FOUND, or the next entry of the list. It is global, so that it is verified only once. */
__noinline __u64 examine_event(__u64 entry)
{
	const struct perf_event *event =
		(const void *)(entry - bpf_core_field_offset(struct perf_event, event_entry));
	struct perf_event_attr attr;
	bpf_core_read(&attr, PERF_ATTR_SIZE_VER1, &event->attr);
	if (attr.config2 == settings.mark && !attr.enable_on_exec)
		return FOUND;
	return (__u64)BPF_CORE_READ((const struct list_head *)entry, next) ?: entry;
}

static __always_inline bool is_ours(const struct task_struct *task)
{
	const struct task_struct___two_contexts *old = (const void *)task;
	const struct perf_event_context *context = bpf_core_field_exists(task->perf_event_ctxp)
							   ? task->perf_event_ctxp
							   : BPF_CORE_READ(old, perf_event_ctxp[1]);
	if (!context)
		return false;
	__u64 head = (__u64)&context->event_list;
	__u64 entry = (__u64)BPF_CORE_READ(context, event_list.next);
	for (int i = 0; i < MOST_EVENTS && entry != head; i++)
		if ((entry = examine_event(entry)) == FOUND)
			return true;
	return false;
}
