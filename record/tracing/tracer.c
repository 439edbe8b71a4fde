#include "record/tracing/tracer.h"

#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/queue.h"
#include "record/priority.h"
#include "record/tracing/registers.h"
#include "record/tracing/thread_timer.h"
#include "record/tracing/tracees.h"

#define DOORBELL_SIGNAL SIGRTMIN

enum {
	RING_EVERY_US = 500,
	EXIT_WAIT_US = 100,
};

struct tracer {
	struct stop_samples samples;
	struct python_processes *known;
	bool noted_failure;

	pthread_mutex_t lock; // among the callers
	bool is_on, has_thread;
	pthread_t thread;
	sem_t started;
	pid_t tid;

	// Only a signal ends a wait for tracees, and one could come just before it. So the doorbell
	// is a timer, which rings until it is answered.
	timer_t doorbell;
	atomic_bool has_rung, must_end;
	struct queue newcomers; // pids
};

static void on_doorbell(UNUSED int signal)
{
}

static void set_doorbell(const struct tracer *tracer, bool rings)
{
	struct itimerspec times = { { 0, RING_EVERY_US * NS_PER_US }, { 0, rings } };
	timer_settime(tracer->doorbell, 0, &times, NULL);
}

static void ring(struct tracer *tracer)
{
	tracer->has_rung = true;
	set_doorbell(tracer, true);
}

static void *trace(void *argument)
{
	struct tracer *tracer = argument;
	tracer->tid = gettid();
	tracer->doorbell = thread_timer_create(DOORBELL_SIGNAL, on_doorbell);
	sem_post(&tracer->started);
	if (unshare(CLONE_FILES)) { // see stop_clock.h
		cli_report(error_errno("cannot trace Python"));
		return NULL;
	}
	closefrom(STDERR_FILENO + 1);
	// A SIGCHLD at each stop would wake the thread that drains the rings.
	sigaction(SIGCHLD, &(struct sigaction){ .sa_flags = SA_NOCLDSTOP }, NULL);
	priority_raise();

	struct tracees tracees = { &tracer->samples, tracer->known, &tracer->noted_failure };
	do {
		if (!tracer->has_rung)
			continue;
		set_doorbell(tracer, false);
		tracer->has_rung = false;
		for (int32_t *pid; (pid = queue_try_pop(&tracer->newcomers)); free(pid))
			tracees_seize(&tracees, *pid);
	} while (!tracer->must_end && tracees_serve(&tracees));
	tracees_deinit(&tracees);
	return NULL;
}

static void send_newcomer(struct tracer *tracer, int32_t pid)
{
	if (!tracer->has_thread) {
		tracer->has_thread = true;
		tracer->must_end = false;
		tracer->thread = thread_start("xrec-tracer", trace, tracer);
		while (sem_wait(&tracer->started))
			continue;
	}
	queue_push(&tracer->newcomers, mem_copy(&pid, sizeof(pid)));
	ring(tracer);
}

static void end_thread(struct tracer *tracer)
{
	tracer->must_end = true;
	ring(tracer);
	pthread_join(tracer->thread, NULL);
	timer_delete(tracer->doorbell);
	// It can be joined a moment before the kernel has detached its tracees.
	while (!tgkill(getpid(), tracer->tid, 0))
		usleep(EXIT_WAIT_US);
	for (int32_t *pid; (pid = queue_try_pop(&tracer->newcomers));)
		free(pid);
	tracer->has_thread = false;
}

struct tracer *tracer_create(const struct plan *plan, const struct event_list *events,
			     struct python_processes *known)
{
	if (!REGISTERS_ARE_KNOWN || plan->targets.scope == SCOPE_CPUS)
		return NULL;
	struct tracer *tracer = NEW(struct tracer);
	if (!stop_samples_init(&tracer->samples, plan, events)) {
		free(tracer);
		return NULL;
	}
	tracer->known = known;
	pthread_mutex_init(&tracer->lock, NULL);
	sem_init(&tracer->started, 0, 0);
	queue_init(&tracer->newcomers, 0);
	return tracer;
}

void tracer_destroy(struct tracer *tracer)
{
	if (!tracer)
		return;
	tracer_switch(tracer, false);
	stop_samples_deinit(&tracer->samples);
	sem_destroy(&tracer->started);
	queue_deinit(&tracer->newcomers);
	free(tracer);
}

struct stop_samples *tracer_samples(struct tracer *tracer)
{
	return &tracer->samples;
}

void tracer_add(struct tracer *tracer, int32_t pid)
{
	if (!tracer)
		return;
	pthread_mutex_lock(&tracer->lock);
	if (tracer->is_on)
		send_newcomer(tracer, pid);
	pthread_mutex_unlock(&tracer->lock);
}

void tracer_switch(struct tracer *tracer, bool on)
{
	if (!tracer)
		return;
	pthread_mutex_lock(&tracer->lock);
	AUTO_FREE id_list pids = { 0 };
	if (on && !tracer->is_on)
		python_processes_list(tracer->known, &pids);
	vector_for_each(pid, &pids)
		send_newcomer(tracer, *pid);
	if (!on && tracer->has_thread)
		end_thread(tracer);
	tracer->is_on = on;
	pthread_mutex_unlock(&tracer->lock);
}
