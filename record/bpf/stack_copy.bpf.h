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
};

struct stack_copier {
	__u32 absent_pages_left;
	__u32 total, next; // offsets from `sp`
	__u64 sp;
	struct message head; // a hook sends the piece as a message
	struct stack_piece piece;
};

/* A sample can interrupt a hook, but neither can interrupt one of its own kind. */
enum copier_owner {
	OF_SAMPLES,
	OF_HOOKS,
	COPIER_OWNERS,
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, COPIER_OWNERS);
	__type(key, __u32);
	__type(value, struct stack_copier);
} copiers SEC(".maps");

static __always_inline struct stack_copier *copier_of(enum copier_owner owner)
{
	return bpf_map_lookup_elem(&copiers, &(__u32){ owner });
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

/** Returns whether the stack's top is known. */
static __always_inline bool copier_start(struct stack_copier *copier,
					 const struct task_struct *task, __u64 sp)
{
	__u64 depth = distance_to_top(task, sp);
	bool has_top = depth <= settings.stack_limit;
	copier->sp = sp;
	copier->next = 0;
	copier->total = has_top ? depth : settings.default_copy;
	// An exiting task runs on page tables that are being freed, or on another process's. Not
	// every kernel refuses to read through those.
	if (!task->mm)
		copier->total = 0;
	copier->absent_pages_left = has_top ? MOST_ABSENT_PAGES : 0;
	return has_top;
}

/** Fills the next piece, and returns how much of the struct to send, which may be nothing. */
static __always_inline __u64 copier_fill(struct stack_copier *copier)
{
	struct stack_piece *piece = &copier->piece;
	piece->offset = copier->next;
	piece->size = 0;
	// Compilers enter this loop in its middle, which the verifier of Linux 6.1 refuses.
#pragma unroll
	for (int i = 0; i < PAGES_IN_A_PIECE; i++) {
		__u64 filled = piece->size, from = copier->sp + copier->next;
		__u64 left = copier->total - copier->next, size = STACK_PAGE - from % STACK_PAGE;
		size = size < left ? size : left;
		barrier_var(size);
		if (!size || size > STACK_PAGE || filled > sizeof(piece->bytes) - STACK_PAGE)
			break;
		copier->next += size;
		if (bpf_probe_read_user(piece->bytes + filled, size, (void *)from)) {
			if (!copier->absent_pages_left--)
				copier->total = 0;
			break;
		}
		piece->size += size;
	}
	__u64 size = piece->size;
	return size <= sizeof(piece->bytes) && (size || !piece->offset)
		       ? offsetof(struct stack_piece, bytes) + size
		       : 0;
}

enum copy_state {
	COPY_LOST,
	COPY_DONE,
	COPY_GOES_ON,
};

static __always_inline enum copy_state copier_state(const struct stack_copier *copier)
{
	return copier->next < copier->total ? COPY_GOES_ON : COPY_DONE;
}

/** Repeats a call that returns a copy_state while that is COPY_GOES_ON, and gives the last. */
#define SEND_PIECES(most, call)                                               \
	({                                                                    \
		int state_ = COPY_GOES_ON;                                    \
		for (int i_ = 0; i_ < (most) && state_ == COPY_GOES_ON; i_++) \
			state_ = (call);                                      \
		state_;                                                       \
	})
