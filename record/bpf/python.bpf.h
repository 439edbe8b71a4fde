/**
 * @file
 * Reads a CPython thread's frames at the sample, as pieces that follow those of its native stack.
 * A code object is described the first time that it is met, while it surely lives.
 */
#pragma once

#define PYTHON_INLINE static __always_inline
#define python_read(memory, to, size, address) (!bpf_probe_read_user(to, size, (void *)(address)))
#define python_keep barrier_var
typedef int python_memory; // there is only the current task's

#include "resolve/runtimes/python_walk.h"

enum {
	MOST_INTERPRETERS = 4096,
	REMEMBERED_CODES = 1 << 15,
	REMEMBERED_THREADS = 1 << 12,
	STEPS_FOR_A_PIECE = 32,
	// A piece describes a code object, or takes so many steps. Older verifiers follow every
	// turn of a loop, but a global function only once, so pieces are sent in runs.
	PIECES_IN_A_RUN = 20,
	MOST_RUNS = 20,
};

/* xrec fills it. A lookup takes no lock, which an NMI could find held. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MOST_INTERPRETERS);
	__type(key, struct program_key);
	__type(value, struct python_process);
} python_processes SEC(".maps");

/* Two caches, in which a newcomer takes the place of whatever was in its slot. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, REMEMBERED_CODES);
	__type(key, __u32);
	__type(value, __u64); // the key of one that was described
} python_codes SEC(".maps");

struct remembered_thread {
	__u64 owner, state;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, REMEMBERED_THREADS);
	__type(key, __u32);
	__type(value, struct remembered_thread);
} python_threads SEC(".maps");

struct python_reader {
	enum {
		SEEKING_THREAD,
		TAKING_FRAMES,
		CODE_IS_NEW,
		CODE_WAS_SENT,
		FRAMES_ARE_TAKEN,
		STACK_WAS_SENT,
	} stage;
	__u32 threads_left;
	__u64 thread_pointer, owner;
	struct python_process process;
	struct python_walk walk;
	struct python_stack stack;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, COPIER_OWNERS);
	__type(key, __u32);
	__type(value, struct python_reader);
} python_readers SEC(".maps");

static __always_inline struct remembered_thread *
remembered_thread(const struct python_reader *reader)
{
	return bpf_map_lookup_elem(&python_threads, &(__u32){ reader->owner % REMEMBERED_THREADS });
}

static __always_inline __u64 *remembered_code(const struct python_reader *reader)
{
	return bpf_map_lookup_elem(&python_codes,
				   &(__u32){ reader->walk.code_key % REMEMBERED_CODES });
}

/** Returns whether the current task runs a Python that xrec has told us of. */
__noinline int python_start(__u32 owner)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct program_key key = { task->mm->start_code, task->mm->start_stack };
	const struct python_process *process = bpf_map_lookup_elem(&python_processes, &key);
	struct python_reader *reader =
		process ? bpf_map_lookup_elem(&python_readers, &owner) : NULL;
	if (!process || !reader)
		return false;
	reader->stage = SEEKING_THREAD;
	reader->threads_left = PYTHON_MOST_THREADS;
	reader->thread_pointer = thread_pointer(task);
	reader->owner = python_mix(key.start_stack, reader->thread_pointer);
	reader->process = *process;
	reader->stack.head = (struct runtime_message){ PYTHON_RUNTIME_ID, .is_of_sample = true };
	reader->stack.count = reader->stack.is_cut = 0;
	// The search starts with the state that the thread had last, which may since have been
	// freed.
	const struct remembered_thread *known = remembered_thread(reader);
	reader->walk = (struct python_walk){ bpf_ktime_get_ns(),
					     .thread = known && known->owner == reader->owner
							       ? known->state
							       : 0 };
	return true;
}

static __always_inline void seek_thread(struct python_reader *reader)
{
	struct python_walk *walk = &reader->walk;
	if (walk->thread &&
	    python_try_thread(0, &reader->process.layout, reader->thread_pointer, walk)) {
		struct remembered_thread *known = remembered_thread(reader);
		if (known)
			*known = (struct remembered_thread){ reader->owner, walk->thread };
		reader->stage = TAKING_FRAMES;
	} else if (!reader->threads_left-- || !python_next_thread(0, &reader->process, walk)) {
		reader->stage = STACK_WAS_SENT;
	}
}

static __always_inline void take_frame(struct python_reader *reader)
{
	if (!reader->walk.frame) {
		reader->stage = FRAMES_ARE_TAKEN;
		return;
	}
	__u32 count = reader->stack.count;
	python_take_frame(0, &reader->process, &reader->walk, &reader->stack);
	const __u64 *known = remembered_code(reader);
	if (reader->stack.count > count && known && *known != reader->walk.code_key)
		reader->stage = CODE_IS_NEW;
}

/** Returns whether more steps can follow before a piece is due. */
__noinline int python_step(__u32 owner)
{
	struct python_reader *reader = bpf_map_lookup_elem(&python_readers, &owner);
	if (!reader)
		return false;
	if (reader->stage == SEEKING_THREAD)
		seek_thread(reader);
	else if (reader->stage == TAKING_FRAMES)
		take_frame(reader);
	return reader->stage <= TAKING_FRAMES;
}

/**
 * Fills the copier's piece, and returns how much of the struct to send, which may be nothing. It is
 * negative at the end. Call it again only if the piece was sent.
 */
__noinline int python_fill(__u32 owner)
{
	struct python_reader *reader = bpf_map_lookup_elem(&python_readers, &owner);
	struct stack_copier *copier = copier_of(owner);
	if (!reader || !copier)
		return -1;
	if (reader->stage == CODE_WAS_SENT) {
		__u64 *known = remembered_code(reader);
		if (known)
			*known = reader->walk.code_key;
		reader->stage = TAKING_FRAMES;
	}
#pragma unroll
	for (int i = 0; i < STEPS_FOR_A_PIECE; i++)
		if (!python_step(owner))
			break;
	struct stack_piece *piece = &copier->piece;
	__u64 size = 0;
	if (reader->stage == STACK_WAS_SENT)
		return -1;
	if (reader->stage == CODE_IS_NEW) {
		size = python_describe(0, &reader->process.layout, &reader->walk,
				       (void *)piece->bytes);
		reader->stage = size ? CODE_WAS_SENT : TAKING_FRAMES;
	} else if (reader->stage == FRAMES_ARE_TAKEN) {
		size = offsetof(struct python_stack, frames) +
		       reader->stack.count * sizeof(struct python_frame);
		barrier_var(size);
		if (size > sizeof(reader->stack))
			return -1;
		bpf_probe_read_kernel(piece->bytes, size, &reader->stack);
		reader->stage = STACK_WAS_SENT;
	}
	piece->offset = PIECE_OF_RUNTIME;
	piece->size = size;
	return size ? offsetof(struct stack_piece, bytes) + size : 0;
}
