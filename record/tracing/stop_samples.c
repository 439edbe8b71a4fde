#include "record/tracing/stop_samples.h"

#include <errno.h>

#include "base/file.h"
#include "kernel/live/record_clock.h"
#include "record/tracing/registers.h"

#define FIELDS                                                                 \
	(SAMPLE_BASIC_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | \
	 PERF_SAMPLE_STACK_USER)

enum {
	ABOVE_START_STACK = 64, // bytes, which the first frame may have popped
	// Each stop takes the thread some tens of microseconds.
	SHORTEST_PERIOD_NS = 100000,
	PERIODS_IN_A_BEAT = 61,
};

/** 0 if stops cannot stand in for the event. */
static uint64_t period_ns_of(const struct plan *plan, const struct planned_event *event)
{
	const struct attr *attr = &event->attr;
	if (event->role != ROLE_SAMPLED || !attr->period || !event->wants_whole_stacks ||
	    event->bpf_job || event->spec.cpu_wide || event->spec.leader >= 0 ||
	    !attr_measures_cpu_time(attr) || attr->flags & ATTR_EXCLUDE_USER ||
	    (attr->sample_type & ~PERF_SAMPLE_PERIOD) != FIELDS || plan->options->cpus.count)
		return 0;
	if (attr->flags & ATTR_FREQ)
		return MAX(NS_PER_S / attr->period, SHORTEST_PERIOD_NS);
	return attr_is_clock(attr) && attr->period >= SHORTEST_PERIOD_NS ? attr->period : 0;
}

bool stop_samples_init(struct stop_samples *s, const struct plan *plan,
		       const struct event_list *events)
{
	*s = (struct stop_samples){ plan, events, .lock = PTHREAD_MUTEX_INITIALIZER };
	const struct planned_event *first = NULL;
	vector_for_each(event, &plan->events) {
		if (!period_ns_of(plan, event) ||
		    (first && (!first->spec.origin || event->spec.origin != first->spec.origin)))
			continue;
		first = first ?: event;
		vector_push(&s->replaced, event - plan->events.items);
	}
	if (!first)
		return false;
	s->period_ns = period_ns_of(plan, first);
	// In step with our clock, the event's samples in the kernel could all fall on our stops.
	if (first->attr.flags & ATTR_FREQ && !(first->attr.flags & ATTR_EXCLUDE_KERNEL))
		s->period_ns += s->period_ns / PERIODS_IN_A_BEAT;
	s->reader = python_reader_create();
	s->batch = NEW(struct batch);
	return true;
}

void stop_samples_deinit(struct stop_samples *s)
{
	vector_deinit(&s->replaced);
	python_reader_destroy(s->reader);
	buffer_deinit(&s->record);
	buffer_deinit(&s->stack);
	batch_destroy(s->batch);
	vector_deinit(&s->coverages);
	hash_map_deinit(&s->latest);
}

static uint64_t now(const struct stop_samples *s)
{
	return record_clock_now_ns(s->plan->options->clock);
}

static bool open_counter(struct sampled_thread *thread, const struct attr *sampled)
{
	struct attr attr = { .type = sampled->type,
			     .config = sampled->config,
			     .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV |
				      (sampled->flags & ATTR_EXCLUDE_GUEST) };
	int fd = perf_event_open(&attr, (struct event_place){ thread->tid, .cpu = -1 }, -1);
	if (fd >= 0)
		vector_push(&thread->counters, (struct period_counter){ fd });
	return fd >= 0;
}

bool stop_samples_cover(struct stop_samples *s, struct sampled_thread *thread)
{
	vector_for_each(index, &s->replaced) {
		const struct attr *attr = &s->plan->events.items[*index].attr;
		if (!attr_is_clock(attr) && !open_counter(thread, attr))
			return false;
	}
	switch_history_open(&thread->history, thread->tid);
	pthread_mutex_lock(&s->lock);
	uint32_t *latest = hash_map_slot(&s->latest, thread->tid, 0);
	vector_push(&s->coverages, (struct coverage){ now(s), UINT64_MAX, *latest });
	thread->coverage = *latest = s->coverages.count;
	s->has_covered = true;
	pthread_mutex_unlock(&s->lock);
	return true;
}

void stop_samples_uncover(struct stop_samples *s, struct sampled_thread *thread)
{
	pthread_mutex_lock(&s->lock);
	if (thread->coverage)
		s->coverages.items[thread->coverage - 1].until = now(s);
	pthread_mutex_unlock(&s->lock);
	thread->coverage = 0;
	switch_history_close(&thread->history);
	vector_for_each(counter, &thread->counters)
		close(counter->fd);
	vector_deinit(&thread->counters);
}

/** Up to its top, if that is known: see stack_copy.bpf.h. */
static struct span copy_stack(struct stop_samples *s, const struct sampled_thread *thread,
			      const struct sampled_registers *registers)
{
	uint64_t top = thread->tid == thread->program.pid
			       ? thread->program.start_stack + ABOVE_START_STACK
			       : registers->thread_pointer;
	uint64_t size = top - registers->sp;
	if (size > LARGEST_WHOLE_STACK)
		size = s->plan->events.items[s->replaced.items[0]].attr.sample_stack_user;
	uint8_t *copy = buffer_reserve(&s->stack, size);
	return (struct span){ copy, proc_read_memory(thread->tid, copy, size, registers->sp) };
}

/** What the thread has had of a replaced event since its last sample. */
static uint64_t take_period(const struct stop_samples *s, struct sampled_thread *thread, size_t i)
{
	if (!thread->counters.count)
		return s->period_ns;
	struct period_counter *counter = &thread->counters.items[i];
	uint64_t before = counter->last;
	return read(counter->fd, &counter->last, sizeof(counter->last)) > 0 ? counter->last - before
									    : 0;
}

/** With an empty stack copy. */
static void build_sample(const struct record_builder *b, const struct event *event,
			 const struct sampled_thread *thread,
			 const struct sampled_registers *registers, uint64_t period)
{
	int32_t pid = thread->program.pid;
	b->out->size = 0;
	record_build_sample(b, event, PERF_RECORD_MISC_USER, registers->pc, pid, thread->tid);
	if (event_samples(event, PERF_SAMPLE_PERIOD))
		buffer_add_u64(b->out, period, HOST_BIG_ENDIAN);
	uint64_t chain[] = { 2, PERF_CONTEXT_USER, registers->pc };
	buffer_add(b->out, chain, sizeof(chain));
	buffer_add_u64(b->out, PERF_SAMPLE_REGS_ABI_64, HOST_BIG_ENDIAN);
	for (uint64_t mask = event->attr.sample_regs_user; mask; mask &= mask - 1)
		buffer_add_u64(b->out, registers->by_perf_bit[__builtin_ctzll(mask)],
			       HOST_BIG_ENDIAN);
	buffer_add_u64(b->out, 0, HOST_BIG_ENDIAN);
	record_build_finish(b, 0, pid, thread->tid);
}

static bool add_sample(struct stop_samples *s, struct sampled_thread *thread,
		       const struct sampled_registers *registers)
{
	struct record_builder builder = { &s->record, s->events, now(s),
					  switch_history_cpu(&thread->history) };
	errno = 0;
	struct span stack = copy_stack(s, thread, registers);
	if (errno == EPERM)
		return false;
	struct python_thread python = { &thread->program.process, thread->tid,
					registers->thread_pointer, thread->python_state };
	struct span frames = python_reader_read(s->reader, &python, s->batch);
	thread->python_state = python.state;
	for (size_t i = 0; i < s->replaced.count; i++) {
		uint64_t period = take_period(s, thread, i);
		if (!period)
			continue;
		build_sample(&builder, s->events->all.items[s->replaced.items[i]], thread,
			     registers, period);
		struct record sample;
		record_parse(s->events, s->record.data, s->record.size, &sample);
		if (frames.size)
			batch_add_runtime_message(s->batch, frames, sample.time, true);
		batch_add_with_stack(s->batch, &sample, stack, true);
	}
	return true;
}

/** Its period goes with it, or the next sample would weigh as much as all that were lost. */
static void drop_sample(struct stop_samples *s, struct sampled_thread *thread)
{
	for (size_t i = 0; i < s->replaced.count; i++)
		take_period(s, thread, i);
	s->dropped++;
}

bool stop_samples_add(struct stop_samples *s, struct sampled_thread *thread)
{
	struct sampled_registers registers;
	if (!thread->coverage || !registers_sample(thread->tid, &registers))
		return true;
	bool is_readable = true;
	pthread_mutex_lock(&s->lock);
	if (s->dropping)
		drop_sample(s, thread);
	else
		is_readable = add_sample(s, thread, &registers);
	pthread_mutex_unlock(&s->lock);
	return is_readable;
}

bool stop_samples_replace(struct stop_samples *s, const struct record *record)
{
	if (!s->has_covered || record->type != RECORD_SAMPLE || !record->event ||
	    record_cpumode(record) != PERF_RECORD_MISC_USER)
		return false;
	bool is_replaced = false;
	vector_for_each(index, &s->replaced)
		is_replaced |= *index == record->event->index;
	struct sample_fields fields;
	if (!is_replaced || !sample_decode(record, &fields))
		return false;
	pthread_mutex_lock(&s->lock);
	uint32_t id = hash_map_get(&s->latest, fields.tid, 0);
	while (id && record->time < s->coverages.items[id - 1].from)
		id = s->coverages.items[id - 1].earlier;
	bool is_covered = id && record->time < s->coverages.items[id - 1].until;
	pthread_mutex_unlock(&s->lock);
	return is_covered;
}

struct batch *stop_samples_exchange(struct stop_samples *s, struct batch *empty, bool dropping,
				    uint64_t *dropped)
{
	pthread_mutex_lock(&s->lock);
	struct batch *full = s->batch;
	s->batch = empty;
	empty->stack_limit = 0; // it may have been one of the rings'
	s->dropping = dropping;
	*dropped = s->dropped;
	s->dropped = 0;
	pthread_mutex_unlock(&s->lock);
	return full;
}
