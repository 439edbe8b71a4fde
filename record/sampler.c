#include "record/sampler.h"

#include <bpf/bpf.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <time.h>

#include "base/file.h"
#include "record/bpf/message_records.h"
#include "record/bpf/stack_pieces.h"
#include "record/bpf/support.h"

enum {
	WAKEUPS_FOR_A_RING = 8 // while a ring of messages fills once
};

/** With -t, the side-band event is also on threads that are not to be recorded. */
static bool side_band_marks_targets(const struct plan *plan)
{
	return plan->targets.scope != SCOPE_CPUS && !plan->options->tids.count;
}

/** A hook knows only the machine's own pids and its monotonic clock. */
static bool may_hook(const struct plan *plan, const struct planned_event *event)
{
	bool is_switch = event->hook == JOB_SWITCH;
	return event->hook && side_band_marks_targets(plan) && proc_ids_are_global() &&
	       plan->options->clock == CLOCK_MONOTONIC && is_switch == event->wants_whole_stacks &&
	       event->attr.sample_type ==
		       (is_switch ? WAIT_SAMPLE_FIELDS : HOOKED_TRACEPOINT_FIELDS);
}

/** A program on the event of a tracepoint or a probe would run for everybody's events there. */
static bool takes_own_program(const struct planned_event *event)
{
	uint32_t type = event->attr.type;
	return event->role == ROLE_SAMPLED && event->attr.period && !event->spec.cpu_wide &&
	       (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_SOFTWARE ||
		type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW || event->spec.origin);
}

/**
 * Counts in samples, or of a group, must be the tasks' own. So must the CPU's record of branches,
 * which the kernel keeps over a context switch only for an event that follows the task.
 */
static bool may_leave_tasks(const struct plan *plan, const struct planned_event *event)
{
	return attr_measures_cpu_time(&event->attr) && event->attr.flags & ATTR_INHERIT &&
	       !(event->attr.sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK)) &&
	       event->spec.leader < 0 && side_band_marks_targets(plan);
}

static enum bpf_job job_for(const struct plan *plan, const struct planned_event *event,
			    bool with_hooks)
{
	if (with_hooks && may_hook(plan, event))
		return event->hook;
	if (!takes_own_program(event))
		return JOB_NONE;
	if (may_leave_tasks(plan, event))
		return event->wants_whole_stacks ? JOB_FILTER_AND_COPY : JOB_FILTER;
	return event->wants_whole_stacks ? JOB_COPY : JOB_NONE;
}

static struct error *try_bpf(struct plan *plan, bool with_hooks)
{
	uint32_t jobs = 0;
	vector_for_each(event, &plan->events)
		jobs |= BIT(job_for(plan, event, with_hooks));
	jobs &= ~BIT(JOB_NONE);
	if (!jobs)
		return NULL;
	// A library may be deleted before we next look, and then has to be had from its mapping.
	bool wakes_at_exec = with_hooks && may_open_mapped_files();
	if (wakes_at_exec)
		jobs |= BIT(JOB_EXEC);
	if (with_hooks && jobs & (BIT(JOB_FILTER) | BIT(JOB_FILTER_AND_COPY)))
		jobs |= BIT(JOB_FORK) | BIT(JOB_EXEC);
	TRY(bpf_programs_load(jobs, &plan->bpf));
	plan->wakes_at_exec = wakes_at_exec;
	vector_for_each(event, &plan->events) {
		event->bpf_job = job_for(plan, event, with_hooks);
		// A clock on a CPU cannot tell cpu_time.h for how long the tasks have run.
		if (event->role == ROLE_SIDE_BAND)
			event->attr.read_format |= PERF_FORMAT_TOTAL_TIME_RUNNING;
		if (job_filters(event->bpf_job))
			event->attr.flags &= ~(ATTR_INHERIT | ATTR_ENABLE_ON_EXEC);
	}
	return NULL;
}

struct error *sampler_choose(struct plan *plan)
{
	if (plan->options->sampler == SAMPLER_PERF)
		return NULL;
	struct error *err = try_bpf(plan, true);
	// A kernel may allow programs on perf events, and none on tracepoints.
	if (err && err->number && plan->options->sampler == SAMPLER_AUTO)
		error_destroy(try_bpf(plan, false));
	if (plan->bpf && plan->targets.scope != SCOPE_CPUS &&
	    getrandom(&plan->mark, sizeof(plan->mark), GRND_INSECURE) < 0)
		return error_errno("cannot get a random number");
	if (plan->options->sampler == SAMPLER_BPF)
		return error_prefix(err, "--sampler bpf");
	error_destroy(err);
	return NULL;
}

static struct attr output_attr(const struct plan *plan, const struct counter *output)
{
	return (struct attr){ .type = PERF_TYPE_SOFTWARE,
			      .config = PERF_COUNT_SW_BPF_OUTPUT,
			      .period = 1,
			      .sample_type = BPF_OUTPUT_FIELDS,
			      .read_format = plan->events.items[output->event].attr.read_format,
			      .flags = ATTR_SAMPLE_ID_ALL | ATTR_USE_CLOCKID,
			      .wakeup = output->ring->is_side_band,
			      .clockid = plan->options->clock };
}

/** Returns false with errno set. */
static bool publish_output(const struct plan *plan, const struct counter *output)
{
	const char *map = output->ring->is_side_band ? "exec_outputs" : "stack_outputs";
	return !bpf_map_update_elem(bpf_programs_map(plan->bpf, map), &output->cpu, &output->fd,
				    BPF_ANY);
}

/** What it loses, the event `served` loses, so it is one more of that event's counters. */
static struct error *open_output(const struct plan *plan, struct record_ring *ring,
				 const struct planned_event *served, struct counters *counters)
{
	struct counter output = { .event = served - plan->events.items,
				  .cpu = ring->ring.cpu,
				  .ring = ring,
				  .is_on_cpu = true,
				  .is_bpf_output = true };
	struct attr attr = output_attr(plan, &output);
	struct event_place place = { .pid = -1, .cpu = output.cpu };
	if ((output.fd = perf_event_open(&attr, place, -1)) < 0)
		return perf_event_explain(&attr, place, "bpf-output");
	struct counter *counter = vector_push(&counters->all, output);
	TRY(counter_connect(counter, served));
	ring->bpf_output_id = counter->id;
	return publish_output(plan, counter)
		       ? NULL
		       : error_errno("cannot give BPF the ring of CPU %d", place.cpu);
}

struct error *sampler_start(const struct plan *plan, const ring_list *rings,
			    struct counters *counters)
{
	if (!plan->bpf)
		return NULL;
	struct bpf_settings settings = { plan->mark, LARGEST_WHOLE_STACK,
					 .wake_bytes = rings_size_for_messages(plan) /
						       WAKEUPS_FOR_A_RING };
	const struct planned_event *copied = NULL, *side_band = NULL;
	vector_for_each(event, &plan->events) {
		if (job_copies(event->bpf_job))
			copied = event;
		if (event->role == ROLE_SIDE_BAND && plan->wakes_at_exec)
			side_band = event;
		if (event->wants_whole_stacks)
			settings.default_copy = event->attr.sample_stack_user;
		if (event->bpf_job == JOB_SWITCH)
			settings.stack_limit =
				MIN(settings.stack_limit,
				    rings_size_for_messages(plan) / WHOLE_STACKS_IN_A_RING);
	}
	vector_for_each(ring, rings) {
		const struct planned_event *served = ring->is_side_band ? side_band : copied;
		if (served)
			TRY(open_output(plan, ring, served, counters));
		if (served && served == copied)
			settings.stack_limit =
				MIN(settings.stack_limit, ring->ring.size / WHOLE_STACKS_IN_A_RING);
	}
	return bpf_programs_start(plan->bpf, &settings);
}

static bool reopen(const struct plan *plan, struct counter *counter, bool is_on)
{
	const struct planned_event *event = &plan->events.items[counter->event];
	struct attr attr;
	struct event_place place = { .pid = -1 };
	if (counter->is_bpf_output)
		attr = output_attr(plan, counter);
	else
		plan_place(plan, event, plan->targets.all.items, &attr, &place);
	place.cpu = counter->cpu;
	file_close_at(&counter->fd);
	int fd = counter->fd = perf_event_open(&attr, place, -1);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &counter->reopened_id) ||
	    !ring_attach(&counter->ring->ring, fd))
		return false;
	vector_push(&counter->ring->aliases,
		    (struct id_alias){ counter->reopened_id, counter->id });
	if (counter->is_bpf_output)
		return publish_output(plan, counter);
	return bpf_programs_attach(plan->bpf, event->bpf_job, fd) &&
	       (!is_on || !ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
}

bool sampler_reopen_cpu(const struct plan *plan, struct counters *counters, int cpu)
{
	// Outputs are last in the list, and must be there before a clock is.
	for (size_t i = counters->all.count; i--;) {
		struct counter *counter = &counters->all.items[i];
		if (counter->cpu == cpu &&
		    (counter->is_bpf_output ||
		     job_filters(plan->events.items[counter->event].bpf_job)) &&
		    !reopen(plan, counter, counters->are_on))
			return false;
	}
	return true;
}
