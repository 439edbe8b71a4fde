/**
 * @file
 * Copies a user stack from its pointer to its top, into the ring ahead of the sample.
 *
 *   main thread     | sp ... frames ... |start_stack  arguments, environment
 *   other thread    | sp ... frames ... | TLS |thread pointer  struct pthread, with its tid
 *   any other       | sp ... the default size, or up to a page that is absent
 *
 * The last is a goroutine's, a coroutine's or a signal's stack, whose top the kernel does not know.
 * Below a known top, an absent page is an untouched buffer or is swapped out, and is passed over.
 */
#pragma once

enum {
	MOST_ABSENT_PAGES = 64, // each costs a fault
	MOST_PIECES = LARGEST_WHOLE_STACK / (PAGES_IN_A_PIECE * STACK_PAGE) + MOST_ABSENT_PAGES + 2,
	ABOVE_START_STACK = 64, // bytes, which the first frame may have popped
};

struct stack_copier {
	__u32 absent_pages_left;
	__u32 total;
	__u64 sp;
	struct stack_piece piece;
};

/* The kernel runs one program of a perf event at a time on each CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct stack_copier);
} copiers SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} stack_outputs SEC(".maps");

static __always_inline struct stack_copier *copier_of_cpu(void)
{
	return bpf_map_lookup_elem(&copiers, &(__u32){ 0 });
}

static __always_inline __u64 stack_pointer_in(const struct pt_regs *regs)
{
	const struct pt_regs___arm64 *arm = (const void *)regs;
	if (bpf_core_field_exists(arm->pstate) && BPF_CORE_READ(arm, pstate) & PSR_MODE32_BIT)
		return BPF_CORE_READ(arm, regs[13]);
	return BPF_CORE_READ(regs, sp);
}

/** The one that the sample will hold. A precise event's may be older than the task's own. */
static __always_inline __u64 user_stack_pointer(void *context, struct task_struct *task)
{
	const struct bpf_perf_event_data_kern *sample;
	asm("%0 = %1" : "=r"(sample) : "r"(context)); // else the verifier sees a context's field
	__u64 sp = stack_pointer_in(BPF_CORE_READ(sample, regs));
	return (__s64)sp > 0 ? sp : stack_pointer_in((const void *)bpf_task_pt_regs(task));
}

static __always_inline __u64 thread_pointer(const struct task_struct *task)
{
	const struct task_struct___x86 *x86 = (const void *)task;
	const struct task_struct___arm64 *arm = (const void *)task;
	if (bpf_core_field_exists(x86->thread.fsbase))
		return BPF_CORE_READ(x86, thread.fsbase);
	return bpf_core_field_exists(arm->thread.uw.tp_value)
		       ? BPF_CORE_READ(arm, thread.uw.tp_value)
		       : 0;
}

/** Bytes from `sp` up to the nearest place that may be the stack's top. Huge if there is none. */
static __always_inline __u64 distance_to_top(const struct task_struct *task, __u64 sp)
{
	if (task->pid == task->tgid)
		return BPF_CORE_READ(task, mm, start_stack) + ABOVE_START_STACK - sp;
	// Only a C library asks for this, and only a C library's thread pointer is above the stack.
	__u64 tid_address = (__u64)BPF_CORE_READ(task, clear_child_tid);
	if (!tid_address)
		return -1;
	__u64 to_tid = tid_address - sp, to_tls = thread_pointer(task) - sp;
	return to_tid < to_tls ? to_tid : to_tls;
}

enum copy_state {
	COPY_LOST,
	COPY_DONE,
	COPY_GOES_ON,
};

/** Sends the next piece, and returns a copy_state. It is global, to be verified only once. */
__noinline int send_piece(struct bpf_perf_event_data *context)
{
	struct stack_copier *copier = copier_of_cpu();
	if (!copier)
		return COPY_LOST;
	struct stack_piece *piece = &copier->piece;
	__u64 skipped = 0;
	piece->size = 0;
	for (int i = 0; i < PAGES_IN_A_PIECE && !skipped; i++) {
		__u64 filled = piece->size, at = piece->offset + filled;
		__u64 left = copier->total - at, size = STACK_PAGE - (copier->sp + at) % STACK_PAGE;
		size = size < left ? size : left;
		barrier_var(size);
		if (!size || size > STACK_PAGE || filled > sizeof(piece->bytes) - STACK_PAGE)
			break;
		if (bpf_probe_read_user(piece->bytes + filled, size, (void *)(copier->sp + at)))
			skipped = size;
		else
			piece->size += size;
	}
	__u64 size = piece->size;
	if (size > sizeof(piece->bytes) ||
	    ((size || !piece->offset) &&
	     bpf_perf_event_output(context, &stack_outputs, BPF_F_CURRENT_CPU, piece,
				   __builtin_offsetof(struct stack_piece, bytes) + size)))
		return COPY_LOST;
	piece->offset += size + skipped;
	if (skipped && !copier->absent_pages_left--)
		return COPY_DONE;
	return piece->offset < copier->total ? COPY_GOES_ON : COPY_DONE;
}

/** Returns false if the ring had no room, which the kernel counts as one record lost. */
static __always_inline bool send_stack(struct bpf_perf_event_data *context,
				       struct task_struct *task)
{
	struct stack_copier *copier = copier_of_cpu();
	if (!copier || task->flags & PF_KTHREAD)
		return true;
	copier->sp = user_stack_pointer(context, task);
	__u64 depth = distance_to_top(task, copier->sp);
	bool has_top = depth <= settings.stack_limit;
	copier->total = has_top ? depth : settings.default_copy;
	copier->absent_pages_left = has_top ? MOST_ABSENT_PAGES : 0;
	copier->piece.offset = 0;
	int state = COPY_GOES_ON;
	for (int i = 0; i < MOST_PIECES && state == COPY_GOES_ON; i++)
		state = send_piece(context);
	return state != COPY_LOST;
}
