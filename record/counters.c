#include "record/counters.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "kernel/live/record_clock.h"
#include "record/attachments.h"
#include "record/fallbacks.h"

enum {
	// Each round covers all threads then alive, so only a program that never stops starting
	// threads gets this far, and those inherit their events.
	MOST_ROUNDS = 16,
	MOST_REOPENINGS = 16,	 // in all rounds together
	LARGEST_READ = 16 << 10, // the kernel's limit on a group
};

struct opener {
	struct counters *counters;
	struct plan *plan;
	const ring_list *rings;
	struct fallbacks fallbacks;
	bool *settled; // by event: it was opened once, so its attr must not change
	struct attachments attachments;
	unsigned reopenings;
	size_t first_here; // the first counter of the present target
};

static int find_leader_fd(const struct opener *o, const struct planned_event *event, int cpu)
{
	if (!plan_is_member(o->plan, event))
		return -1;
	for (size_t i = o->counters->all.count; i-- > o->first_here;) {
		const struct counter *counter = &o->counters->all.items[i];
		if (counter->event == (uint32_t)event->spec.leader && counter->cpu == cpu)
			return counter->fd;
	}
	return -1;
}

struct error *counter_connect(struct counter *counter, const struct planned_event *event)
{
	const struct event_spec *spec = &event->spec;
	const char *filter = counter->in_reserve ? spec->reserve_filter : spec->filter;
	if (filter && ioctl(counter->fd, PERF_EVENT_IOC_SET_FILTER, filter))
		return error_hint(
			error_errno("%s refuses the filter '%s'", spec->name, filter),
			"a filter compares the event's fields, as in 'fd == 1 && count > 9'");
	if (ioctl(counter->fd, PERF_EVENT_IOC_ID, &counter->id) ||
	    (counter->ring && !ring_attach(&counter->ring->ring, counter->fd)))
		return error_errno("cannot connect %s to its ring buffer", spec->name);
	return NULL;
}

static struct error *open_event(struct opener *o, struct planned_event *event,
				const struct target *target, bool in_reserve)
{
	uint32_t index = event - o->plan->events.items;
	vector_for_each(cpu, &event->cpus) {
		struct attr attr;
		struct event_place place;
		if (!plan_place(o->plan, event, target, &attr, &place))
			break;
		place.cpu = *cpu;
		int leader_fd = find_leader_fd(o, event, *cpu);
		if (leader_fd < 0 && plan_is_member(o->plan, event))
			continue;
		int fd = o->settled[index] ? perf_event_open(&attr, place, leader_fd)
					   : fallbacks_open(&o->fallbacks, o->plan, event, target,
							    *cpu, leader_fd);
		if (fd < 0 && (errno == ESRCH || !event->cpus.count))
			break;
		if (fd < 0)
			return perf_event_explain(&event->attr, place, event->spec.name);
		o->settled[index] = true;
		struct counter counter = { .fd = fd,
					   .event = index,
					   .target = target - o->plan->targets.all.items,
					   .cpu = *cpu,
					   .ring = rings_find(o->rings, event, *cpu),
					   .in_reserve = in_reserve,
					   .is_on_cpu = place.pid == -1 };
		TRY(counter_connect(vector_push(&o->counters->all, counter), event));
		if (event->bpf_job && !bpf_programs_attach(o->plan->bpf, event->bpf_job, fd))
			return error_hint(error_errno("%s refuses a BPF program", event->spec.name),
					  "use --sampler perf");
		// No task has it twice.
		if (counter.is_on_cpu)
			duplicate_records_add_id(&o->counters->duplicates,
						 vector_last(&o->counters->all)->id, UINT32_MAX);
	}
	return NULL;
}

static struct error *open_events(struct opener *o, const struct target *target, bool counted)
{
	vector_for_each(event, &o->plan->events) {
		if ((event->role == ROLE_COUNTED) != counted || job_is_hook(event->bpf_job))
			continue;
		TRY(open_event(o, event, target, false));
		if (event->spec.reserve_filter)
			TRY(open_event(o, event, target, true));
	}
	return NULL;
}

/** A thread gets counters from us only if it inherited none: see attachments.h. */
static struct error *open_counted(struct opener *o, const struct target *target)
{
	if (o->plan->targets.scope != SCOPE_TASKS)
		return open_events(o, target, true);
	size_t before = o->counters->all.count;
	struct attachment *attachment = attachments_begin(&o->attachments, target->pid);
	if (!hash_map_get(&o->attachments.inheritors, target->pid, 0))
		TRY(open_events(o, target, true));
	attachments_end(&o->attachments, attachment, o->counters->all.count > before);
	return NULL;
}

static struct error *open_target(struct opener *o, const struct target *target)
{
	struct counters *counters = o->counters;
	o->first_here = counters->all.count;
	TRY(open_events(o, target, false));
	if (target->round && counters->all.count > o->first_here) {
		duplicate_records_add_thread(&counters->duplicates, target->pid, target->round,
					     record_clock_now_ns(o->plan->options->clock));
		for (size_t i = o->first_here; i < counters->all.count; i++)
			duplicate_records_add_id(&counters->duplicates, counters->all.items[i].id,
						 target->round);
	}
	return open_counted(o, target);
}

/**
 * Closing an event takes it from all that inherited it, so this starts the thread's count afresh.
 */
static struct error *reopen_counted(struct opener *o, const struct target *target)
{
	__auto_type all = &o->counters->all;
	for (size_t i = all->count; i--;) {
		struct counter *counter = &all->items[i];
		if (&o->plan->targets.all.items[counter->target] != target ||
		    o->plan->events.items[counter->event].role != ROLE_COUNTED)
			continue;
		close(counter->fd);
		memmove(counter, counter + 1, (--all->count - i) * sizeof(*counter));
	}
	o->first_here = all->count;
	return open_counted(o, target);
}

/** Reopens the counters of each thread whose clone() raced with their opening. */
static struct error *reopen_after_races(struct opener *o, size_t first_target)
{
	const struct targets *targets = &o->plan->targets;
	for (bool again = true; again; o->reopenings += again) {
		attachments_settle(&o->attachments);
		attachments_classify(&o->attachments);
		again = false;
		for (size_t i = first_target;
		     i < targets->all.count && o->reopenings < MOST_REOPENINGS; i++) {
			const struct target *target = &targets->all.items[i];
			if (!attachments_raced(&o->attachments, target->pid))
				continue;
			TRY(reopen_counted(o, target));
			again = true;
		}
	}
	return NULL;
}

/**
 * Attaches in rounds: opens the events on the threads that are known, resolves the races, then
 * looks in /proc for threads that started meanwhile, until there are none.
 */
static struct error *open_targets(struct opener *o)
{
	struct targets *targets = &o->plan->targets;
	for (size_t next = 0;;) {
		size_t first = next;
		while (next < targets->all.count)
			TRY(open_target(o, &targets->all.items[next++]));
		if (targets->scope != SCOPE_TASKS || targets->rounds == MOST_ROUNDS)
			return NULL;
		TRY(reopen_after_races(o, first));
		if (!targets_find_new_threads(targets))
			return NULL;
		usleep(CLONE_IN_PROGRESS_US); // /proc lists a thread just before its FORK record
		attachments_classify(&o->attachments);
	}
}

static void opener_deinit(struct opener *o)
{
	free(o->settled);
	attachments_deinit(&o->attachments);
}

struct error *counters_open(struct counters *counters, struct plan *plan, const ring_list *rings)
{
	CLEANUP(opener_deinit)
	struct opener opener = { counters, plan, rings,
				 .settled = NEW_ARRAY(bool, plan->events.count),
				 .attachments = { rings, plan->options->clock } };
	const struct targets *targets = &plan->targets;
	TRY(open_targets(&opener));
	vector_for_each(counter, &counters->all)
		if (targets->scope == SCOPE_CPUS ||
		    (targets->all.items[counter->target].measured && !counter->is_on_cpu))
			return NULL;
	return error_new(ERR_SYSTEM, "what was to be recorded has already ended");
}

void counters_close(struct counters *counters)
{
	// Members go first. Left without its leader, each would start to run alone.
	while (counters->all.count)
		close(counters->all.items[--counters->all.count].fd);
}

void counters_deinit(struct counters *counters)
{
	counters_close(counters);
	vector_deinit(&counters->all);
	duplicate_records_deinit(&counters->duplicates);
}

struct error *counters_describe(const struct counters *counters, const struct plan *plan,
				struct event_list *events)
{
	events->big_endian = HOST_BIG_ENDIAN;
	vector_for_each(planned, &plan->events) {
		const struct event_spec *spec = &planned->spec;
		struct attr attr = planned->attr;
		// A zero stood for the kernel's setting, which is fixed while events are open.
		if (attr.sample_type & PERF_SAMPLE_CALLCHAIN && !attr.sample_max_stack)
			attr.sample_max_stack = perf_event_setting("max_stack", DEFAULT_MAX_STACK);
		struct event *event;
		TRY(event_list_add_attr(events, &attr, &event));
		event->name = arena_strdup(&events->arena, spec->name);
		event->unit = arena_strdup(&events->arena, spec->unit);
		event->scale = spec->scale;
		event->group_name = arena_strdup(&events->arena, spec->group_name);
		if (spec->leader >= 0)
			event_join_group(event, events->all.items[spec->leader]);
	}
	vector_for_each(counter, &counters->all)
		event_list_add_id(events, events->all.items[counter->event], counter->id);
	return NULL;
}

void counters_switch(struct counters *counters, const struct plan *plan, enum counter_choice choice,
		     bool on)
{
	counters->are_on = on;
	if (plan->bpf)
		bpf_programs_switch_hooks(plan->bpf, on);
	vector_for_each(counter, &counters->all) {
		const struct planned_event *event = &plan->events.items[counter->event];
		if (plan_is_member(plan, event) || counter->in_reserve || counter->is_bpf_output ||
		    (choice != COUNTERS_ALL && event->role == ROLE_SIDE_BAND) ||
		    (choice == COUNTERS_NOT_WAITING && event->attr.flags & ATTR_ENABLE_ON_EXEC))
			continue;
		ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

void counters_use_reserve(struct counters *counters)
{
	vector_for_each(counter, &counters->all) {
		if (counter->in_reserve && counters->are_on)
			ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
		counter->in_reserve = false;
	}
}

bool counter_read(const struct counter *counter, const struct plan *plan,
		  struct counter_reading *reading)
{
	uint8_t bytes[LARGEST_READ];
	ssize_t size = read(counter->fd, bytes, sizeof(bytes));
	struct cursor c = cursor_of(bytes, MAX(size, 0), HOST_BIG_ENDIAN);
	struct read_values values =
		read_values_decode(&c, plan->events.items[counter->event].attr.read_format);
	reading->enabled_ns = values.enabled_ns;
	reading->running_ns = values.running_ns;
	while (!c.overrun && read_values_next(&values, &reading->own))
		if (reading->own.id == (counter->reopened_id ?: counter->id))
			return true;
	return false;
}
