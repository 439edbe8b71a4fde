/**
 * @file
 * Programs on tracepoints, which stand in for perf events that fire very often. They send short
 * messages, of which xrec makes the records that those events would have written.
 */
#pragma once

struct message_ring {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16); // only a pattern, but no less than any machine's page
};

/* By CPU. One that is not recorded has none. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__type(key, __u32);
	__array(values, struct message_ring);
} message_rings SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct message_counts);
} message_counts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct departure);
} departures SEC(".maps");

static __always_inline bool is_recorded(const struct task_struct *task)
{
	return settings.hooks_are_on && is_ours(task);
}

/** `task` may be NULL. */
static __always_inline struct message head_of(enum message_kind kind,
					      const struct task_struct *task)
{
	return (struct message){ bpf_ktime_get_ns(), task ? task->pid : -1, task ? task->tgid : -1,
				 kind };
}

static __always_inline bool send(struct message *message, __u64 size)
{
	void *ring = bpf_map_lookup_elem(&message_rings, &(__u32){ bpf_get_smp_processor_id() });
	struct message_counts *counts = bpf_map_lookup_elem(&message_counts, &(__u32){ 0 });
	if (!ring || !counts)
		return false;
	message->lost = counts->lost;
	bool wakes = (counts->bytes_since_waking += size) >= settings.wake_bytes;
	if (wakes)
		counts->bytes_since_waking = 0;
	if (!bpf_ringbuf_output(ring, message, size,
				wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		return true;
	__sync_fetch_and_add(&counts->lost, 1);
	return false;
}

static __always_inline bool send_filled(struct stack_copier *copier, __u64 size)
{
	barrier_var(size);
	return !size ||
	       (size <= sizeof(copier->piece) && send(&copier->head, sizeof(copier->head) + size));
}

__noinline int send_piece(void)
{
	struct stack_copier *copier = copier_of(OF_HOOKS);
	return copier && send_filled(copier, copier_fill(copier)) ? copier_state(copier)
								  : COPY_LOST;
}

__noinline int send_python_piece(void)
{
	struct stack_copier *copier = copier_of(OF_HOOKS);
	int size = python_fill(OF_HOOKS);
	return size < 0				     ? COPY_DONE
	       : copier && send_filled(copier, size) ? COPY_GOES_ON
						     : COPY_LOST;
}

__noinline int send_python_run(void)
{
	return SEND_PIECES(PIECES_IN_A_RUN, send_python_piece());
}

static __always_inline __u16 read_chain(void *context, __u64 *frames, __u64 flags)
{
	long size = bpf_get_stack(context, frames, MOST_CHAIN_FRAMES * sizeof(*frames), flags);
	return size > 0 ? size / sizeof(*frames) : 0;
}

static __always_inline void send_departure(void *context, struct task_struct *task, bool preempted)
{
	struct stack_copier *copier = copier_of(OF_HOOKS);
	struct departure *d = bpf_map_lookup_elem(&departures, &(__u32){ 0 });
	if (!copier || !d)
		return;
	const struct pt_regs *regs = (const void *)bpf_task_pt_regs(task);
	d->head = copier->head = head_of(preempted ? MESSAGE_PREEMPTED : MESSAGE_BLOCKED, task);
	d->abi = read_registers(regs, d->registers);
	copier->head.kind = MESSAGE_STACK_PIECE;
	bool has_top = copier_start(copier, task, stack_pointer_in(regs));
	if (SEND_PIECES(MOST_PIECES, send_piece()) == COPY_LOST ||
	    (python_start(OF_HOOKS) && SEND_PIECES(MOST_RUNS, send_python_run()) == COPY_LOST))
		return;
	// Unwinding the kernel is most of our cost, and a thread that was preempted waits for
	// nothing there.
	__u64 count = d->kernel_frames = preempted ? 0 : read_chain(context, d->frames, 0);
	barrier_var(count);
	if (count > MOST_CHAIN_FRAMES)
		return;
	// Frame pointers can go on where a copy ends. Following one that is none costs a page
	// fault.
	count += d->user_frames =
		has_top ? 0 : read_chain(context, d->frames + count, BPF_F_USER_STACK);
	barrier_var(count);
	if (count <= 2 * MOST_CHAIN_FRAMES)
		send(&d->head, offsetof(struct departure, frames) + count * sizeof(*d->frames));
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
	struct task_struct *previous = (void *)arguments[1], *next = (void *)arguments[2];
	if (is_recorded(previous))
		send_departure(arguments, bpf_get_current_task_btf(),
			       (bool)arguments[0] || previous->__state == TASK_RUNNING);
	if (is_recorded(next)) {
		struct message arrival = head_of(MESSAGE_SWITCH_IN, next);
		send(&arrival, sizeof(arrival));
	}
	return 0;
}

static __always_inline __u32 cpu_of(const struct task_struct *task)
{
	return bpf_core_field_exists(task->cpu) ? task->cpu : task->thread_info.cpu;
}

SEC("tp_btf/sched_wakeup")
int on_wakeup(__u64 *arguments)
{
	const struct task_struct *woken = (void *)arguments[0], *waker = bpf_get_current_task_btf();
	if (!is_recorded(woken))
		return 0;
	struct wakeup_message wakeup = { head_of(MESSAGE_WAKEUP, is_ours(waker) ? waker : NULL),
					 .tid = woken->pid, woken->prio, cpu_of(woken) };
	bpf_core_read(wakeup.comm, sizeof(wakeup.comm), &woken->comm);
	send(&wakeup.head, sizeof(wakeup));
	return 0;
}

SEC("tp_btf/sys_enter")
int on_syscall_enter(__u64 *arguments)
{
	struct task_struct *task = bpf_get_current_task_btf();
	if (!is_recorded(task))
		return 0;
	struct syscall_message call = { head_of(MESSAGE_SYSCALL_ENTER, task) };
	read_syscall(task, &call);
	read_arguments(task, call.values);
	send(&call.head, sizeof(call));
	return 0;
}

SEC("tp_btf/sys_exit")
int on_syscall_exit(__u64 *arguments)
{
	struct task_struct *task = bpf_get_current_task_btf();
	if (!is_recorded(task))
		return 0;
	struct syscall_message call = { head_of(MESSAGE_SYSCALL_EXIT, task),
					.values = { arguments[1] } };
	read_syscall(task, &call);
	send(&call.head, offsetof(struct syscall_message, values[1]));
	return 0;
}

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} exec_outputs SEC(".maps");

/** Wakes xrec, with an empty piece, now that the program and its loader are mapped. */
SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *arguments)
{
	struct task_struct *task = bpf_get_current_task_btf();
	if (settings.mark) {
		if (!is_ours(task)) { // it may have been, until this set-user-ID program
			bpf_task_storage_delete(&remembered_tasks, task);
			return 0;
		}
		remember(task);
	}
	bpf_perf_event_output(arguments, &exec_outputs, BPF_F_CURRENT_CPU, &(__u64){ 0 },
			      sizeof(__u64));
	return 0;
}
