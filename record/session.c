#include "record/session.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/questions.h"
#include "kernel/live/pmu.h"
#include "kernel/live/record_clock.h"
#include "record/cpu_time.h"
#include "record/destination.h"
#include "record/drain.h"
#include "record/host.h"
#include "record/priority.h"
#include "record/returning_cpus.h"
#include "record/sampler.h"
#include "record/signals.h"
#include "record/summary.h"
#include "record/watch.h"

enum {
	DRAIN_EVERY_MS = 250,
	HASTY_DRAIN_EVERY_MS = 20,
	FIRST_CONFIRMATION_MS = 1,
	LAST_CONFIRMATION_MS = 64,
	QUIET_WAIT_MS = 1000,
	REPEATED_SIGNAL_MS = 300,
	STUCK_OUTPUT_MS = 500,
	STUCK_OUTPUT_IF_UNSURE_MS = 3000,
};

#define NEVER UINT64_MAX

struct session {
	struct record_options *options;
	struct modes *modes;
	struct destination destination;
	struct rotation *rotation; // or NULL. With one, the destination has only its name.
	struct signals signals;
	struct command command;
	struct plan plan;
	ring_list rings;
	enum ring_limit ring_limit;
	struct counters counters;
	struct cpu_time cpu_time;
	struct cpu_ledger ledger;
	struct trace_info info;
	struct hooks *hooks;
	struct returning_cpus returning_cpus;
	struct drain drain;
	struct watch watch;

	uint64_t resume_ns, stop_ns;	  // on CLOCK_MONOTONIC, or NEVER
	uint64_t switched_ns, confirm_ns; // likewise
	uint64_t lines_awaited_ns;	  // since when, or 0
	bool paused, stopping;
	bool ended_command;    // with SIGTERM, because the recording was over
	atomic_bool finishing; // whichever thread writes the trace now reads the signals
};

static void raise_to_hard_limit(int resource)
{
	struct rlimit limit;
	if (!getrlimit(resource, &limit))
		setrlimit(resource, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/** The state of the recording as modes see it, at this moment. */
static struct recording recording_now(struct session *s)
{
	struct recording recording = { &s->plan, &s->counters, &s->info, s->drain.builder,
				       &s->drain };
	recording.builder.time = record_clock_now_ns(s->options->clock);
	return recording;
}

/** Readers need it to tell a whole stack from one that filled the CPU's record of calls. */
static void describe_lbr(struct session *s)
{
	bool used = false;
	vector_for_each(event, &s->plan.events)
		used |= !!(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
	const struct pmus *pmus = s->options->events.pmus;
	unsigned depth = used && pmus ? pmus_lbr_depth(pmus) : 0;
	if (!depth)
		return;
	AUTO_FREE char *text = mem_printf("%u", depth);
	trace_info_add_property(&s->info, PROPERTY_LBR_DEPTH, text);
}

static struct error *describe(struct session *s, char *const *arguments)
{
	host_describe(&s->info, arguments, s->options->clock);
	describe_lbr(s);
	vector_for_each(label, &s->options->labels)
		trace_info_add_property(&s->info, PROPERTY_LABEL, *label);
	trace_info_add_property(&s->info, PROPERTY_SAMPLER, s->plan.bpf ? "bpf" : "perf");
	AUTO_BUFFER formats = { 0 };
	TRY(event_specs_tracing_data(&s->options->events, &formats));
	if (formats.size)
		s->info.tracing_data =
			(struct span){ arena_copy(&s->info.arena, formats.data, formats.size),
				       formats.size };
	TRY(counters_describe(&s->counters, &s->plan, &s->info.events));
	return cpu_time_init(&s->cpu_time, &s->plan, &s->info);
}

/** Does all that can fail before the command runs. */
static struct error *prepare(struct session *s, char *const *arguments)
{
	struct record_options *options = s->options;
	// Opening a FIFO waits for its reader, so signals must still work.
	TRY(rotation_create(options, &s->rotation));
	if (s->rotation)
		s->destination = (struct destination){ options->output, -1, .is_file = true };
	else
		TRY(destination_open(&s->destination, options->output));
	TRY(signals_init(&s->signals));
	TRY(modes_plan(s->modes, options, &s->plan));
	if (options->command.count) {
		TRY(command_prepare(&s->command, options->command.items, &s->signals.original_mask,
				    s->destination.is_stdout));
		signals_share_pending(&s->command);
	}
	if (s->plan.targets.scope == SCOPE_COMMAND)
		s->plan.targets.all.items[0].pid = s->command.pid;

	// After the fork, so that the command keeps its own limits.
	raise_to_hard_limit(RLIMIT_NOFILE);
	raise_to_hard_limit(RLIMIT_MEMLOCK);
	TRY(rings_init(&s->rings, &s->plan, &s->ring_limit));
	TRY(counters_open(&s->counters, &s->plan, &s->rings));
	TRY(describe(s, arguments));
	TRY(hooks_create(&s->plan, &s->info, &s->hooks));
	TRY(sampler_start(&s->plan, &s->rings, &s->counters));
	returning_cpus_init(&s->returning_cpus, &s->plan);

	s->drain = (struct drain){ &s->plan,	 &s->info.events,
				   &s->rings,	 binary_set_create(&s->info, &options->search),
				   &s->cpu_time, &s->counters,
				   s->hooks };
	drain_start(&s->drain);
	watch_init(&s->watch, s->signals.fd, hooks_fd(s->hooks),
		   cpu_readers_relay_fd(s->drain.cpu_readers), &s->rings, &s->counters, &s->plan);
	struct recording recording = recording_now(s);
	return modes_opened(s->modes, &recording);
}

/** `timeout` and `sudo` may deliver one signal twice, so the earliest ones do not count. */
static bool stop_requested(void *context)
{
	struct session *s = context;
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
	s->lines_awaited_ns = s->lines_awaited_ns ?: now_ns;
	bool told = false;
	for (enum signal_request request; (request = signals_next(&s->signals, &s->command));)
		told |= request == REQUEST_STOP;
	return told && now_ns - s->lines_awaited_ns >= REPEATED_SIGNAL_MS * NS_PER_MS;
}

/** A second signal ends the wait for a reader, but a slow one is spared a signal that came twice.
 */
static bool gives_up_on_output(void *context, uint64_t stuck_since_ns)
{
	struct session *s = context;
	if (!s->finishing)
		return false;
	struct signals *signals = &s->signals;
	while (signals_next(signals, &s->command))
		continue;
	bool is_meant =
		signals->last_stop_ns - signals->first_stop_ns >= REPEATED_SIGNAL_MS * NS_PER_MS;
	uint64_t patience_ms = is_meant ? STUCK_OUTPUT_MS : STUCK_OUTPUT_IF_UNSURE_MS;
	return signals->stop_count > 1 &&
	       clock_now_ns(CLOCK_MONOTONIC) - stuck_since_ns >= patience_ms * NS_PER_MS;
}

static void note_switch(struct session *s)
{
	s->switched_ns = clock_now_ns(CLOCK_MONOTONIC);
	s->confirm_ns = s->plan.targets.scope == SCOPE_CPUS
				? NEVER
				: s->switched_ns + FIRST_CONFIRMATION_MS * NS_PER_MS;
}

/**
 * A thread that is being made as events are switched can miss that, and the kernel may then swap
 * its events with its maker's, so that later threads miss it too. So the switch is repeated a few
 * times.
 */
static void confirm_switch(struct session *s, uint64_t now_ns)
{
	counters_switch(&s->counters, &s->plan, COUNTERS_MEASURING, !s->paused);
	uint64_t age_ns = now_ns - s->switched_ns;
	s->confirm_ns = age_ns < LAST_CONFIRMATION_MS * NS_PER_MS ? now_ns + 3 * age_ns : NEVER;
}

static struct error *start(struct session *s)
{
	const struct record_options *options = s->options;
	s->destination.gives_up = gives_up_on_output;
	s->destination.context = s;
	struct archive_config config = { .sink = { destination_write, &s->destination },
					 .name = s->destination.name,
					 .info = &s->info,
					 .binaries = s->drain.binaries,
					 .ledger = &s->ledger,
					 .search = &options->search,
					 .with_runtimes = !options->no_runtimes,
					 .keep_stacks = options->keep_stacks,
					 .progress = options->quiet ? NULL : progress_show,
					 .note = cli_note,
					 .cancellation = { stop_requested, s } };
	if (s->rotation)
		TRY(rotation_start(s->rotation, &config));

	s->paused = options->delay_ns;
	if (!s->paused)
		counters_switch(&s->counters, &s->plan, COUNTERS_NOT_WAITING, true);
	struct recording recording = recording_now(s);
	cpu_time_switch(&s->cpu_time, !s->paused, &recording.builder);
	s->confirm_ns = NEVER;
	if (!s->paused && s->plan.targets.scope != SCOPE_COMMAND) {
		note_switch(s);
		modes_switched(s->modes, &recording, true);
	}
	if (s->command.pid)
		TRY(command_release(&s->command));
	TRY(destination_publish(&s->destination));

	// The duration counts from the end of a delay of known length.
	uint64_t from_ns = clock_now_ns(CLOCK_MONOTONIC);
	s->resume_ns = s->stop_ns = NEVER;
	if (options->delay_ns && options->delay_ns != START_PAUSED)
		s->resume_ns = from_ns += options->delay_ns;
	if (options->duration_ns)
		s->stop_ns = from_ns + MIN(options->duration_ns, NEVER - from_ns);

	cpu_ledger_init(&s->ledger, &s->info);
	s->drain.worker = worker_start(&config, &s->plan, &s->counters.duplicates, s->rotation);
	if (!options->command.count && !options->duration_ns && isatty(STDERR_FILENO))
		cli_note("recording; press Ctrl-C to stop");
	return NULL;
}

static void set_paused(struct session *s, bool paused)
{
	s->resume_ns = NEVER;
	counters_switch(&s->counters, &s->plan, COUNTERS_MEASURING, !paused);
	note_switch(s);
	struct recording recording = recording_now(s);
	cpu_time_switch(&s->cpu_time, !paused, &recording.builder);
	if (paused != s->paused)
		modes_switched(s->modes, &recording, !paused);
	s->paused = paused;
}

static void obey_signals(struct session *s)
{
	for (enum signal_request request; (request = signals_next(&s->signals, &s->command));) {
		if (request == REQUEST_STOP)
			s->stopping = true;
		else if (request == REQUEST_RESUME && !s->paused && s->options->rotation.last_ns)
			rotation_trigger(s->rotation, record_clock_now_ns(s->options->clock),
					 "SIGUSR2");
		else
			set_paused(s, request == REQUEST_PAUSE);
	}
	if (s->command.name && command_has_ended(&s->command))
		s->stopping = true;
}

static void record_until_stopped(struct session *s)
{
	uint64_t drain_ns = 0,
		 clocks_ns = clock_now_ns(CLOCK_MONOTONIC) + DRAIN_EVERY_MS * NS_PER_MS;
	struct wakeup wakeup = { 0 };
	while (!s->stopping && !worker_failed(s->drain.worker)) {
		uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
		if (now_ns >= s->stop_ns || s->watch.tasks_ended) {
			s->ended_command = s->command.pid;
			return;
		}
		if (now_ns >= s->resume_ns)
			set_paused(s, false);
		else if (now_ns >= s->confirm_ns)
			confirm_switch(s, now_ns);
		struct recording recording = recording_now(s);
		uint64_t tick_ns = modes_tick(s->modes, &recording, now_ns);
		if (now_ns >= clocks_ns) {
			cpu_time_read(&s->cpu_time, &recording.builder);
			clocks_ns = now_ns + DRAIN_EVERY_MS * NS_PER_MS;
		}
		returning_cpus_check(&s->returning_cpus, &s->plan, &s->counters, now_ns);
		if (wakeup.side_band)
			watch_took_side_band(&s->watch, now_ns, drain_side_band(&s->drain));
		if (wakeup.samples || now_ns >= drain_ns || drain_should_catch_up(&s->drain)) {
			drain_all(&s->drain);
			drain_ns = now_ns + DRAIN_EVERY_MS * NS_PER_MS;
		}
		if (s->drain.hasty_pids.count)
			drain_ns = MIN(drain_ns, now_ns + HASTY_DRAIN_EVERY_MS * NS_PER_MS);
		uint64_t due_ns = MIN(MIN(s->resume_ns, s->confirm_ns), s->stop_ns);
		wakeup = watch_wait(&s->watch, clock_now_ns(CLOCK_MONOTONIC),
				    MIN(MIN(drain_ns, tick_ns), due_ns));
		if (wakeup.signalled)
			obey_signals(s);
	}
}

/** It is for where signals cannot be watched. */
static void note_crash(struct session *s, uint64_t time)
{
	if (!triggers_find(&s->options->rotation.triggers, TRIGGER_CRASH) ||
	    trace_info_find_event(&s->info, CRASH_EVENT) || !s->command.name ||
	    command_runs(&s->command) || !signal_is_crash(s->command.signal))
		return;
	AUTO_FREE char *text = mem_printf("crash: %s ended by SIG%s", s->command.name,
					  sigabbrev_np(s->command.signal));
	rotation_trigger(s->rotation, time, text);
}

static struct error *stop(struct session *s, struct archive_totals *totals)
{
	counters_switch(&s->counters, &s->plan, COUNTERS_ALL, false);
	struct recording recording = recording_now(s);
	modes_stopped(s->modes, &recording);
	cpu_time_finish(&s->cpu_time, &s->counters, &s->command, &recording.builder);
	note_crash(s, recording.builder.time);
	drain_finish(&s->drain);
	if (s->ended_command && s->command.pid)
		kill(s->command.pid, SIGTERM);
	// Closing a tracepoint waits for the kernel, and the worker can use that time.
	counters_close(&s->counters);
	rings_deinit(&s->rings);
	hooks_destroy(TAKE(s->hooks));
	s->finishing = true;
	struct error *err = worker_finish(TAKE(s->drain.worker), totals);
	return s->rotation ? err : error_first(err, destination_finish(&s->destination));
}

static void wait_for_command(struct session *s)
{
	struct pollfd signalled = { s->signals.fd, POLLIN };
	for (int timeout_ms = QUIET_WAIT_MS; command_runs(&s->command);) {
		if (!poll(&signalled, 1, timeout_ms)) {
			cli_note("the recording is over; waiting for %s to end", s->command.name);
			timeout_ms = -1;
		}
		while (signals_next(&s->signals, &s->command))
			continue;
	}
}

static void session_deinit(struct session *s)
{
	rings_deinit(&s->rings);
	hooks_destroy(s->hooks);
	returning_cpus_deinit(&s->returning_cpus);
	cpu_time_deinit(&s->cpu_time);
	cpu_ledger_deinit(&s->ledger);
	watch_deinit(&s->watch);
	drain_deinit(&s->drain);
	if (s->drain.binaries)
		binary_set_destroy(s->drain.binaries);
	trace_info_deinit(&s->info);
	plan_deinit(&s->plan);
	signals_deinit(&s->signals);
	destination_deinit(&s->destination);
	rotation_destroy(s->rotation);
}

int session_run(struct record_options *options, struct modes *modes, char *const *arguments)
{
	CLEANUP(session_deinit)
	struct session s = {
		.options = options, .modes = modes, .signals.fd = -1, .destination.fd = -1
	};
	struct archive_totals totals = { 0 };
	struct error *err = prepare(&s, arguments) ?: start(&s);
	// Only a command that could not be run has a status by now.
	int status = s.command.status ?: EXIT_OWN_FAILURE;
	if (!err) {
		struct scheduling usual = priority_raise(PROMPT_SLICE_US);
		record_until_stopped(&s);
		priority_restore(&usual);
		err = stop(&s, &totals);
	}
	cpu_readers_stop(s.drain.cpu_readers);
	counters_deinit(&s.counters);
	command_deinit(&s.command);
	// A failure is told at once, but success only when the command can no longer undo it.
	if (!err) {
		wait_for_command(&s);
		err = destination_confirm(&s.destination);
	}
	int fatal_signal = 0;
	if (err) {
		cli_report(err);
		wait_for_command(&s);
	} else {
		struct shortfall shortfall = { s.drain.throttled_work ? s.drain.throttles : 0,
					       s.ring_limit, &s.ledger, &s.plan };
		summary_print(&totals, &shortfall, &s.destination, modes_report(modes));
		status =
			s.ended_command && s.command.status == 128 + SIGTERM ? 0 : s.command.status;
		while (signals_next(&s.signals, &s.command))
			continue;
		if (status || s.signals.interrupted_alone)
			fatal_signal = signals_fatal(&s.signals, &s.command);
	}
	if (fatal_signal) {
		modes_deinit(modes);
		signals_die(fatal_signal);
	}
	if (totals.cancelled) {
		// libdw cannot be interrupted, so its threads go down with the process.
		modes_deinit(modes);
		_exit(status);
	}
	return status;
}
