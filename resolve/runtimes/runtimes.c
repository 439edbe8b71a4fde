#include "resolve/runtimes/runtimes.h"

#include "resolve/runtimes/hotspot.h"
#include "resolve/runtimes/python.h"
#include "resolve/runtimes/runtime_message.h"

static const struct runtime *const table[RUNTIME_COUNT] = {
	[RUNTIME_PYTHON] = &python_runtime,
	[RUNTIME_JAVA] = &hotspot_runtime,
};

struct runtimes {
	struct runtime_services services;
	struct unwinder *unwinder;
	void *states[RUNTIME_COUNT];

	// Of the sample that is being unwound.
	const struct process *process;
	uint64_t time;
	const struct sample_message *message; // or NULL
	bool met_runtime;

	// For the samples of one instant, which may be several if they are of different CPUs.
	uint64_t message_time;
	struct buffer message_bytes;
	VECTOR(struct sample_message {
		int32_t tid;
		enum runtime_id sender;
		size_t start, size, stack_size; // the stack follows the message
	}) messages;

	struct runtime_sample sample; // scratch
	struct buffer chain;
};

static bool step(void *context, struct walk *walk, struct generated_frame *frame)
{
	struct runtimes *r = context;
	for (enum runtime_id id = 0; r->process && id < RUNTIME_COUNT; id++)
		if (table[id]->step &&
		    table[id]->step(r->states[id], r->process, r->time, walk, frame))
			return r->met_runtime = true;
	return false;
}

bool runtimes_need_haste(const char *path)
{
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		if (table[id]->is_read_later && table[id]->is_read_later(path))
			return true;
	return false;
}

static const struct sample_message *message_for(const struct runtimes *r,
						const struct decoded_record *d)
{
	if (d->record.time == r->message_time)
		vector_for_each(message, &r->messages)
			if (message->tid == d->fields.tid)
				return message;
	return NULL;
}

void runtimes_begin_sample(struct runtimes *r, const struct thread *thread,
			   struct decoded_record *sample)
{
	r->process = thread ? thread->process : NULL;
	r->time = sample->record.time;
	r->met_runtime = false;
	const struct sample_message *message = r->message = message_for(r, sample);
	if (unlikely(message) && message->stack_size)
		sample->fields.extras.stack =
			(struct span){ r->message_bytes.data + message->start + message->size,
				       message->stack_size };
}

struct runtimes *runtimes_create(struct symbolizer *symbolizer, struct unwinder *unwinder,
				 int clock, note_fn *note)
{
	struct runtimes *r = NEW(struct runtimes);
	r->services = (struct runtime_services){ symbolizer_runtime_names(symbolizer), symbolizer,
						 clock, note };
	r->unwinder = unwinder;
	unwinder_set_generated_code(unwinder, (struct generated_code){ step, r });
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		r->states[id] = table[id]->create(&r->services);
	return r;
}

void runtimes_destroy(struct runtimes *r)
{
	if (!r)
		return;
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		table[id]->destroy(r->states[id]);
	buffer_deinit(&r->message_bytes);
	vector_deinit(&r->messages);
	buffer_deinit(&r->chain);
	vector_deinit(&r->sample.frames);
	free(r);
}

void runtimes_forget_ended(struct runtimes *r, uint64_t time)
{
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		table[id]->forget_ended(r->states[id], time);
}

void runtimes_take_reading(struct runtimes *r, const struct runtime_reading *reading)
{
	struct cursor c = cursor_of(reading->message.data, reading->message.size, HOST_BIG_ENDIAN);
	struct runtime_message head = { .runtime = cursor_u32(&c) };
	head.is_of_sample = cursor_u32(&c);
	if (c.overrun || head.runtime >= RUNTIME_COUNT || !table[head.runtime]->take_message)
		return;
	if (!head.is_of_sample) {
		table[head.runtime]->take_message(r->states[head.runtime],
						  (struct span){ c.at, c.left });
		return;
	}
	if (reading->time != r->message_time)
		r->messages.count = r->message_bytes.size = 0;
	r->message_time = reading->time;
	vector_push(&r->messages,
		    (struct sample_message){ reading->tid, head.runtime, r->message_bytes.size,
					     c.left, reading->stack.size });
	buffer_add(&r->message_bytes, c.at, c.left);
	buffer_add_span(&r->message_bytes, reading->stack);
}

/** Leaves the kernel's part of the chain in `r->chain`, and the rest in the sample's frames. */
static void split_chain(struct runtimes *r, struct span chain)
{
	const uint64_t *sps = unwinder_stack_pointers(r->unwinder, chain);
	bool in_user = false, is_exact = false;
	r->chain.size = r->sample.frames.count = 0;
	for (size_t i = 0; i < chain.size / sizeof(uint64_t); i++) {
		uint64_t word = load_u64(chain.data + i * sizeof(word), HOST_BIG_ENDIAN);
		in_user |= word == PERF_CONTEXT_USER;
		if (!in_user)
			buffer_add_u64(&r->chain, word, HOST_BIG_ENDIAN);
		else if (word != PERF_CONTEXT_USER)
			vector_push(&r->sample.frames,
				    (struct user_frame){ word, sps ? sps[i] : 0, is_exact });
		is_exact = word == PERF_CONTEXT_USER;
	}
}

/** Readers take the ip for the leaf. */
static void take_leaf_as_ip(struct decoded_record *d)
{
	struct cursor chain =
		cursor_of(d->record.chain.data, d->record.chain.size, HOST_BIG_ENDIAN);
	bool starts_in_user = cursor_u64(&chain) == PERF_CONTEXT_USER;
	uint64_t leaf = cursor_u64(&chain);
	if (starts_in_user && record_cpumode(&d->record) == PERF_RECORD_MISC_USER &&
	    runtime_of_address(leaf) < RUNTIME_COUNT)
		d->fields.ip = leaf;
	decoded_record_set_key(d);
}

static void join_chain(struct runtimes *r, struct decoded_record *d)
{
	const user_frames *frames = &r->sample.frames;
	vector_for_each(frame, frames) {
		if (frame->is_exact || frame == frames->items)
			buffer_add_u64(&r->chain, PERF_CONTEXT_USER, HOST_BIG_ENDIAN);
		buffer_add_u64(&r->chain, frame->word, HOST_BIG_ENDIAN);
	}
	d->record.chain = buffer_span(&r->chain);
	d->record.chain_end = r->sample.end;
	take_leaf_as_ip(d);
}

bool runtimes_add_frames(struct runtimes *r, const struct thread *thread, struct decoded_record *d)
{
	if (r->met_runtime)
		take_leaf_as_ip(d);
	const struct sample_message *message = r->message;
	if (likely(!message))
		return false;
	r->sample.thread = thread;
	r->sample.message = (struct span){ r->message_bytes.data + message->start, message->size };
	r->sample.end = d->record.chain_end;
	split_chain(r, d->record.chain);
	if (!thread || !r->sample.frames.count)
		return false;
	table[message->sender]->add_frames(r->states[message->sender], &r->sample);
	join_chain(r, d);
	return true;
}
