#include "record/sampler.h"

#include <sys/random.h>

#include "resolve/unwind/unwinder.h"

/** A program on a tracepoint or a probe would run for everybody's events there. */
static bool takes_own_program(const struct planned_event *event)
{
	uint32_t type = event->attr.type;
	return event->role == ROLE_SAMPLED && event->attr.period && !event->spec.cpu_wide &&
	       (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_SOFTWARE ||
		type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW || event->spec.origin);
}

/** Counts in samples, or of a group, must be the tasks' own. -t has no side-band of its own. */
static bool may_leave_tasks(const struct plan *plan, const struct planned_event *event)
{
	return attr_measures_cpu_time(&event->attr) && event->attr.flags & ATTR_INHERIT &&
	       !(event->attr.sample_type & PERF_SAMPLE_READ) && event->spec.leader < 0 &&
	       !plan->options->tids.count;
}

static unsigned jobs_for(const struct plan *plan, const struct planned_event *event)
{
	if (!takes_own_program(event))
		return 0;
	return (may_leave_tasks(plan, event) ? JOB_FILTER : 0) |
	       (event->wants_whole_stacks ? JOB_COPY : 0);
}

struct error *sampler_choose(struct plan *plan)
{
	size_t choice = plan->options->sampler;
	program_set wanted = 0;
	vector_for_each(event, &plan->events)
		wanted |= BIT(jobs_for(plan, event));
	wanted &= ~BIT(0);
	if (choice == SAMPLER_PERF || !wanted)
		return NULL;
	struct error *err = getrandom(&plan->mark, sizeof(plan->mark), GRND_INSECURE) < 0
				    ? error_errno("the kernel is too old")
				    : bpf_programs_load(wanted, &plan->bpf);
	if (err && choice == SAMPLER_BPF)
		return error_prefix(err, "--sampler bpf");
	error_destroy(err);
	vector_for_each(event, &plan->events) {
		event->bpf_jobs = plan->bpf ? jobs_for(plan, event) : 0;
		if (event->bpf_jobs & JOB_FILTER)
			event->attr.flags &= ~(ATTR_INHERIT | ATTR_ENABLE_ON_EXEC);
	}
	return NULL;
}

/** Its losses are those of samples, so it counts as one more counter of the event `served`. */
static struct error *open_stack_output(const struct plan *plan, struct record_ring *ring,
				       const struct planned_event *served,
				       struct counters *counters)
{
	struct attr attr = { .type = PERF_TYPE_SOFTWARE,
			     .config = PERF_COUNT_SW_BPF_OUTPUT,
			     .period = 1,
			     .sample_type = STACK_PIECE_FIELDS,
			     .read_format = served->attr.read_format,
			     .flags = ATTR_SAMPLE_ID_ALL | ATTR_USE_CLOCKID,
			     .clockid = plan->options->clock };
	struct event_place place = { .pid = -1, .cpu = ring->ring.cpu };
	int fd = perf_event_open(&attr, place, -1);
	if (fd < 0)
		return perf_event_explain(&attr, place, "bpf-output");
	struct counter *counter =
		vector_push(&counters->all, (struct counter){ .fd = fd,
							      .event = served - plan->events.items,
							      .cpu = place.cpu,
							      .ring = ring,
							      .is_on_cpu = true,
							      .is_stack_output = true });
	TRY(counter_connect(counter, served));
	ring->pieces.output_id = counter->id;
	return bpf_programs_set_stack_output(plan->bpf, place.cpu, fd)
		       ? NULL
		       : error_errno("cannot give BPF the ring of CPU %d", place.cpu);
}

struct error *sampler_connect(const struct plan *plan, const ring_list *rings,
			      struct counters *counters)
{
	if (!plan->bpf)
		return NULL;
	struct bpf_settings settings = { plan->mark, LARGEST_WHOLE_STACK };
	const struct planned_event *served = NULL;
	vector_for_each(event, &plan->events)
		if (event->bpf_jobs & JOB_COPY)
			served = event;
	vector_for_each(ring, rings) {
		if (!served || ring->is_side_band)
			continue;
		TRY(open_stack_output(plan, ring, served, counters));
		settings.default_copy = served->attr.sample_stack_user;
		settings.stack_limit =
			MIN(settings.stack_limit, ring->ring.size / WHOLE_STACKS_IN_A_RING);
	}
	return bpf_programs_configure(plan->bpf, &settings);
}
