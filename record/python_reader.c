#include "record/python_reader.h"

#include "kernel/live/remote_memory.h"

#define PYTHON_INLINE static inline
#define python_read remote_cache_read
#define python_keep(variable) (void)(variable)
typedef struct remote_cache *python_memory;

#include "resolve/runtimes/python_walk.h"

enum {
	MOST_STEPS = 2 * PYTHON_MOST_FRAMES + 2, // a frame may come with one that marks its call
	REMEMBERED_CODES = 1 << 15,
};

struct python_reader {
	struct remote_cache memory;
	uint64_t described[REMEMBERED_CODES]; // keys; a newcomer takes the place of another
	struct python_stack stack;
	struct python_code code;
};

struct python_reader *python_reader_create(void)
{
	return NEW(struct python_reader);
}

void python_reader_destroy(struct python_reader *reader)
{
	free(reader);
}

static bool find_thread(python_memory memory, struct python_thread *thread,
			struct python_walk *walk)
{
	*walk = (struct python_walk){ .thread = thread->state };
	for (int i = 0; i < PYTHON_MOST_THREADS; i++) {
		if (walk->thread &&
		    python_try_thread(memory, &thread->process->layout, thread->pointer, walk)) {
			thread->state = walk->thread;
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
	batch_add_runtime_message(batch, (struct span){ (const uint8_t *)&reader->code, size },
				  NO_TIME, true);
	*known = walk->code_key;
}

struct span python_reader_read(struct python_reader *reader, struct python_thread *thread,
			       struct batch *batch)
{
	struct python_walk walk;
	remote_cache_start(&reader->memory, thread->tid);
	if (!find_thread(&reader->memory, thread, &walk))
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
