/* The input is the memory of a process that claims to be CPython, after a struct python_process. */
#include "resolve/runtimes/python.h"

#include "resolve/binaries/binary.h"

#define PYTHON_INLINE static inline
#define python_keep(variable) (void)(variable)
typedef struct span python_memory;

/** Any address is some place in the input, so that a walk goes far. */
static bool python_read(python_memory memory, void *to, size_t size, uint64_t address)
{
	size_t at = address % memory.size;
	return size <= memory.size - at && memcpy(to, memory.data + at, size);
}

#include "resolve/runtimes/python_walk.h"

static struct span body_of(const void *message, size_t size)
{
	return (struct span){ (const uint8_t *)message + sizeof(struct runtime_message),
			      size - sizeof(struct runtime_message) };
}

static void read_stack(python_memory memory, const struct python_process *process, void *python,
		       struct python_stack *stack)
{
	static struct python_code code;
	struct python_walk walk = { 0 };
	for (int i = 0; i < PYTHON_MOST_THREADS && python_next_thread(memory, process, &walk); i++)
		if (python_try_thread(memory, &process->layout, 0, &walk))
			break;
	for (int i = 0; i < 2 * PYTHON_MOST_FRAMES && walk.frame; i++) {
		uint64_t known = walk.code_key;
		python_take_frame(memory, process, &walk, stack);
		size_t size = walk.code_key != known
				      ? python_describe(memory, &process->layout, &walk, &code)
				      : 0;
		if (size)
			python_runtime.take_message(python, body_of(&code, size));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct python_process process;
	if (size <= sizeof(process))
		return 0;
	memcpy(&process, data, sizeof(process));
	process.layout.text_kind_shift %= 32; // a layout is our own, and only the memory is not
	python_memory memory = { data + sizeof(process), size - sizeof(process) };

	struct runtime_services services = { runtime_names_create() };
	void *python = python_runtime.create(&services);
	AUTO_FREE struct python_stack *stack = NEW(struct python_stack);
	read_stack(memory, &process, python, stack);

	struct thread thread = { .process = &(struct process){ 0 } };
	struct runtime_sample sample = { &thread, body_of(stack, sizeof(*stack)),
					 .end = data[size - 1] % CHAIN_END_COUNT };
	for (uint64_t sp = 64; sp < 1024; sp += 64)
		vector_push(&sample.frames, (struct user_frame){ sp, sp });
	python_runtime.add_frames(python, &sample);

	vector_deinit(&sample.frames);
	python_runtime.destroy(python);
	runtime_names_destroy(services.names);
	return 0;
}
