#include "record/cpu_readers.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/queue.h"
#include "record/preempted_thread.h"
#include "record/priority.h"

enum {
	NOTABLE_MISSES = 20,
	NOTABLE_MISS_PERCENT = 10,
};

struct cpu_reader {
	struct cpu_readers *readers;
	pthread_t thread, relay;
	bool has_thread, has_relay; // a limit on tasks may deny us either
	struct ring ring;	    // a copy of the drain's, with a tail of its own
	struct preempter preempter;
};

struct cpu_readers {
	const struct plan *plan;
	const struct event_list *events;
	const struct counters *counters;
	struct python_processes *known;
	VECTOR(struct cpu_reader *) by_cpu; // or NULL
	sem_t started;
	int relay_fd, end_fd; // eventfds
	atomic_bool must_end, noted_refusal;
	_Atomic uint64_t served; // samples of Python processes that were read, or were refused
	uint64_t samples;	 // of all that the drain has met

	pthread_mutex_t switch_lock; // for `by_cpu` and this
	atomic_bool are_on;

	pthread_mutex_t batch_lock;
	struct batch *batch;
};

static bool is_served(const struct planned_event *event)
{
	return event->role == ROLE_SAMPLED && event->attr.period && event->wants_whole_stacks &&
	       !event->bpf_job && attr_measures_cpu_time(&event->attr) &&
	       !(event->attr.flags & ATTR_EXCLUDE_USER);
}

static bool wakes_reader(const struct cpu_readers *readers, const struct counter *counter)
{
	return counter->ring && is_served(&readers->plan->events.items[counter->event]);
}

static bool is_served_sample(const struct cpu_readers *readers, const struct record *record)
{
	return record->type == RECORD_SAMPLE && record->event &&
	       is_served(&readers->plan->events.items[record->event->index]);
}

static bool find_python(const struct cpu_readers *readers, const struct record *sample,
			struct sample_fields *fields, struct python_program *program)
{
	return sample_decode(sample, fields) &&
	       fields->extras.user_registers.abi == PERF_SAMPLE_REGS_ABI_64 &&
	       python_processes_guess(readers->known, fields->pid, program);
}

/** Returns how many samples of served events have come since the last call, and the last. */
static size_t look_at_ring(struct cpu_reader *reader, uint8_t *scratch, struct record *last)
{
	const struct cpu_readers *readers = reader->readers;
	size_t count = 0;
	ring_begin_peeking(&reader->ring);
	for (struct span bytes; ring_next(&reader->ring, scratch, &bytes);) {
		struct record record;
		record_parse(readers->events, bytes.data, bytes.size, &record);
		if (!is_served_sample(readers, &record))
			continue;
		*last = record;
		count++;
	}
	return count;
}

static void read_last_sample(struct cpu_reader *reader, uint8_t *scratch, struct batch *made)
{
	struct cpu_readers *readers = reader->readers;
	uint64_t switches = preempter_switches();
	struct record sample;
	struct sample_fields fields;
	struct python_program program;
	// After a sample that did not let us in, later ones find us awake, and preempt nothing.
	if (look_at_ring(reader, scratch, &sample) != 1 ||
	    !find_python(readers, &sample, &fields, &program))
		return;
	enum preemption result =
		preempter_read(&reader->preempter, switches, &program, &sample, &fields, made);
	readers->served += result == PREEMPTION_READ || result == PREEMPTION_FORBIDDEN;
	if (result == PREEMPTION_FOREIGN)
		python_processes_check(readers->known, fields.pid);
	if (result == PREEMPTION_FORBIDDEN && !atomic_exchange(&readers->noted_refusal, true))
		cli_note(
			"process %d gets no Python frames: they need root, or the right to trace it "
			"(see kernel.yama.ptrace_scope)",
			fields.pid);
}

/** A CPU that goes offline sends its threads elsewhere, and a cpuset may keep us off one. */
static bool stay_on(int cpu)
{
	AUTO_FREE cpu_set_t *set = mem_alloc(CPU_ALLOC_SIZE(cpu + 1));
	CPU_ZERO_S(CPU_ALLOC_SIZE(cpu + 1), set);
	CPU_SET_S(cpu, CPU_ALLOC_SIZE(cpu + 1), set);
	return !sched_setaffinity(0, CPU_ALLOC_SIZE(cpu + 1), set);
}

static void *serve_cpu(void *argument)
{
	struct cpu_reader *reader = argument;
	struct cpu_readers *readers = reader->readers;
	int cpu = reader->ring.cpu;
	vector_for_each(counter, &readers->counters->all)
		if (counter->cpu == cpu && wakes_reader(readers, counter))
			fcntl(counter->fd, F_SETOWN_EX,
			      &(struct f_owner_ex){ F_OWNER_TID, gettid() });
	sem_post(&readers->started);
	priority_raise(SHORTEST_SLICE_US);
	bool is_pinned = stay_on(cpu);

	AUTO_FREE uint8_t *scratch = mem_alloc(LARGEST_RECORD);
	struct batch *made = NEW(struct batch);
	sigset_t sampled;
	sigemptyset(&sampled);
	sigaddset(&sampled, SIGIO);
	while (sigwaitinfo(&sampled, NULL), !readers->must_end) {
		if (is_pinned && sched_getcpu() != cpu)
			stay_on(cpu);
		read_last_sample(reader, scratch, made);
		pthread_mutex_lock(&readers->batch_lock);
		batch_move(readers->batch, made);
		pthread_mutex_unlock(&readers->batch_lock);
	}
	batch_destroy(made);
	return NULL;
}

static void *relay(void *argument)
{
	const struct cpu_reader *reader = argument;
	struct pollfd fds[] = { { reader->ring.fd, POLLIN }, { reader->readers->end_fd, POLLIN } };
	stay_on(reader->ring.cpu);
	while (!reader->readers->must_end)
		if (poll(fds, ARRAY_SIZE(fds), -1) > 0)
			eventfd_write(reader->readers->relay_fd, 1);
	return NULL;
}

static void start_threads(struct cpu_readers *readers, struct record_ring *ring)
{
	struct cpu_reader **slot = vector_at(&readers->by_cpu, ring->ring.cpu);
	if (*slot)
		return;
	struct cpu_reader *reader = *slot = NEW(struct cpu_reader);
	reader->readers = readers;
	reader->ring = ring_for_peeking(&ring->ring);
	reader->preempter = (struct preempter){ ring->ring.cpu, readers->plan->options->clock };
	reader->has_thread = thread_try_start(&reader->thread, "xrec-python", serve_cpu, reader);
	while (reader->has_thread && sem_wait(&readers->started))
		continue;
	reader->has_relay = thread_try_start(&reader->relay, "xrec-relay", relay, reader);
}

/**
 * With O_ASYNC an event signals its owner at each sample, and so do those that inherit from it.
 * Call it with `switch_lock`.
 */
static void switch_readers(struct cpu_readers *readers, bool on)
{
	if (on != readers->are_on && !readers->must_end)
		vector_for_each(counter, &readers->counters->all) {
			if (!wakes_reader(readers, counter))
				continue;
			start_threads(readers, counter->ring);
			counter->ring->is_relayed = on;
			fcntl(counter->fd, F_SETFL, on ? O_ASYNC : 0);
		}
	readers->are_on = on;
}

struct cpu_readers *cpu_readers_create(const struct plan *plan, const struct event_list *events,
				       const struct counters *counters,
				       struct python_processes *known)
{
	bool has_use = false;
	vector_for_each(event, &plan->events)
		has_use |= is_served(event);
	if (!has_use)
		return NULL;
	struct cpu_readers *readers = NEW(struct cpu_readers);
	*readers = (struct cpu_readers){ plan,
					 events,
					 counters,
					 known,
					 .relay_fd = eventfd(0, EFD_CLOEXEC),
					 .end_fd = eventfd(0, EFD_CLOEXEC),
					 .switch_lock = PTHREAD_MUTEX_INITIALIZER,
					 .batch_lock = PTHREAD_MUTEX_INITIALIZER,
					 .batch = NEW(struct batch) };
	if (readers->relay_fd < 0 || readers->end_fd < 0)
		mem_exhausted();
	sem_init(&readers->started, 0, 0);
	return readers;
}

int cpu_readers_relay_fd(const struct cpu_readers *readers)
{
	return readers ? readers->relay_fd : -1;
}

void cpu_readers_start(struct cpu_readers *readers)
{
	if (!readers)
		return;
	pthread_mutex_lock(&readers->switch_lock);
	switch_readers(readers, readers->are_on || python_processes_any(readers->known));
	pthread_mutex_unlock(&readers->switch_lock);
}

void cpu_readers_count(struct cpu_readers *readers, const struct record *record)
{
	struct sample_fields fields;
	struct python_program program;
	if (readers->are_on && is_served_sample(readers, record) &&
	    find_python(readers, record, &fields, &program))
		readers->samples++;
}

void cpu_readers_collect(struct cpu_readers *readers, struct batch *batch, bool dropping)
{
	if (!readers)
		return;
	pthread_mutex_lock(&readers->switch_lock);
	switch_readers(readers, !dropping && python_processes_any(readers->known));
	pthread_mutex_unlock(&readers->switch_lock);
	pthread_mutex_lock(&readers->batch_lock);
	batch_move(batch, readers->batch);
	pthread_mutex_unlock(&readers->batch_lock);
}

void cpu_readers_note_misses(const struct cpu_readers *readers)
{
	uint64_t samples = readers ? readers->samples : 0;
	uint64_t missed = samples ? samples - MIN(samples, readers->served) : 0;
	if (missed >= NOTABLE_MISSES && 100 * missed >= NOTABLE_MISS_PERCENT * samples)
		cli_note(
			"%ju%% of Python's samples have native frames only: xrec did not get their "
			"CPU in time",
			(uintmax_t)(100 * missed / samples));
}

void cpu_readers_stop(struct cpu_readers *readers)
{
	if (!readers)
		return;
	pthread_mutex_lock(&readers->switch_lock);
	bool had_ended = atomic_exchange(&readers->must_end, true);
	pthread_mutex_unlock(&readers->switch_lock);
	if (had_ended)
		return;
	eventfd_write(readers->end_fd, 1);
	vector_for_each(slot, &readers->by_cpu) {
		struct cpu_reader *reader = *slot;
		if (!reader)
			continue;
		if (reader->has_thread) {
			pthread_kill(reader->thread, SIGIO);
			pthread_join(reader->thread, NULL);
		}
		if (reader->has_relay)
			pthread_join(reader->relay, NULL);
		preempter_deinit(&reader->preempter);
		free(reader);
	}
}

void cpu_readers_destroy(struct cpu_readers *readers)
{
	if (!readers)
		return;
	cpu_readers_stop(readers);
	vector_deinit(&readers->by_cpu);
	close(readers->relay_fd);
	close(readers->end_fd);
	sem_destroy(&readers->started);
	batch_destroy(readers->batch);
	free(readers);
}
