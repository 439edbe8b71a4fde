#include "record/python_reader.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernel/live/proc.h"
#include "record/bpf/shared.h"
#include "resolve/runtimes/remote_memory.h"

typedef struct remote_memory *python_memory;

static bool python_read(python_memory memory, void *to, size_t size, uint64_t address)
{
	remote_begin(memory);
	remote_read(memory, address, to, size);
	return !memory->failed;
}

#define PYTHON_INLINE static inline
#define python_keep(variable) (void)(variable)

#include "resolve/runtimes/python_walk.h"

enum {
	MOST_STEPS = 2 * PYTHON_MOST_FRAMES + 2, // a frame may come with one that marks its call
	REMEMBERED_CODES = 1 << 13,
	REMEMBERED_THREADS = 256,
	CACHE_BITS = 7,
};

struct python_reader {
	struct remote_memory memory; // whose time counts the walks, so that no page serves two
	int32_t tid;
	uint64_t described[REMEMBERED_CODES]; // keys; a newcomer takes the place of another
	uint64_t states[REMEMBERED_THREADS];  // by tid: where one may be
	struct python_stack stack;
	struct python_code code;
};

static int read_page(void *context, uint64_t address, uint8_t *bytes, uint64_t *time)
{
	const struct python_reader *reader = context;
	*time = reader->memory.time;
	return proc_read_memory(reader->tid, bytes, REMOTE_PAGE_SIZE, address) ? 0 : EFAULT;
}

struct python_reader *python_reader_create(void)
{
	struct python_reader *reader = NEW(struct python_reader);
	reader->memory = (struct remote_memory){ { read_page, reader }, CACHE_BITS };
	return reader;
}

void python_reader_destroy(struct python_reader *reader)
{
	if (reader)
		remote_memory_deinit(&reader->memory);
	free(reader);
}

/**
 * A thread's struct pthread lies just above its stack. The first thread's does not, but that thread
 * has the oldest state, which is listed last.
 */
static uint64_t find_pthread_by_stack(python_memory memory, const struct python_thread *thread)
{
	struct python_walk walk = { 0 };
	uint64_t nearest = 0, oldest = 0;
	for (int i = 0;
	     i < PYTHON_MOST_THREADS && python_next_thread(memory, thread->process, &walk); i++) {
		oldest = python_word(memory, walk.thread + thread->process->layout.thread_id);
		if (oldest - thread->sp < MIN(nearest - thread->sp, LARGEST_WHOLE_STACK))
			nearest = oldest;
	}
	return nearest ?: thread->tid == thread->pid ? oldest : 0;
}

/**
 * An address in its struct pthread, or 0. Only ptrace would give its thread pointer, but glibc
 * keeps a list there that the kernel knows. musl has none until it is used.
 */
static uint64_t find_pthread(python_memory memory, const struct python_thread *thread)
{
	void *head;
	size_t size;
	if (syscall(SYS_get_robust_list, thread->tid, &head, &size))
		return 0;
	return (uintptr_t)head ?: find_pthread_by_stack(memory, thread);
}

static bool find_thread(struct python_reader *reader, struct python_thread *thread,
			struct python_walk *walk)
{
	python_memory memory = &reader->memory;
	uint64_t *state = &reader->states[thread->tid % REMEMBERED_THREADS];
	uint64_t pointer = thread->pthread = find_pthread(memory, thread);
	*walk = (struct python_walk){ clock_now_ns(CLOCK_MONOTONIC), .thread = *state };
	for (int i = 0; pointer && i < PYTHON_MOST_THREADS; i++) {
		if (walk->thread &&
		    python_try_thread(memory, &thread->process->layout, pointer, walk)) {
			*state = walk->thread;
			return true;
		}
		if (!python_next_thread(memory, thread->process, walk))
			break;
	}
	return false;
}

static void describe_code(struct python_reader *reader, const struct python_layout *layout,
			  const struct python_walk *walk, struct batch *batch)
{
	uint64_t *known = &reader->described[walk->code_key % REMEMBERED_CODES];
	if (*known == walk->code_key)
		return;
	size_t size = python_describe(&reader->memory, layout, walk, &reader->code);
	if (!size)
		return;
	batch_add_runtime_reading(
		batch, (struct runtime_reading){ { (const uint8_t *)&reader->code, size } });
	*known = walk->code_key;
}

struct span python_reader_read(struct python_reader *reader, struct python_thread *thread,
			       struct batch *batch)
{
	struct python_walk walk;
	reader->tid = thread->tid;
	reader->memory.time++;
	if (!find_thread(reader, thread, &walk))
		return (struct span){ 0 };
	struct python_stack *stack = &reader->stack;
	stack->head = (struct runtime_message){ PYTHON_RUNTIME_ID, .is_of_sample = true };
	stack->count = stack->is_cut = 0;
	for (int i = 0; i < MOST_STEPS && walk.frame; i++) {
		uint32_t count = stack->count;
		python_take_frame(&reader->memory, thread->process, &walk, stack);
		if (stack->count > count)
			describe_code(reader, &thread->process->layout, &walk, batch);
	}
	stack->is_cut |= walk.frame != 0;
	return (struct span){ (const uint8_t *)stack,
			      offsetof(struct python_stack, frames) +
				      stack->count * sizeof(*stack->frames) };
}

void python_reader_forget_codes(struct python_reader *reader)
{
	memset(reader->described, 0, sizeof(reader->described));
}
