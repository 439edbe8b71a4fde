#include "record/counters.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/fallbacks.h"

enum {
	// Each round covers all threads then alive, so only a program that never stops starting
	// threads gets this far, and those inherit their events.
	MOST_ROUNDS = 16,
	CLONE_IN_PROGRESS_US = 1000,
	MOST_CLONE_WAITS = 200,
	LARGEST_READ = 16 << 10, // the kernel's limit on a group
};

struct opener {
	struct counters *counters;
	struct plan *plan;
	const ring_list *rings;
	struct fallbacks fallbacks;
	bool *settled;	       // by event: it was opened once, so its attr must not change
	struct hash_map heirs; // threads that were seen to start with our events
	size_t first_here;     // the first counter of the present target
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

static struct error *connect_counter(struct counter *counter, const struct planned_event *event)
{
	const struct event_spec *spec = &event->spec;
	if (spec->filter && ioctl(counter->fd, PERF_EVENT_IOC_SET_FILTER, spec->filter))
		return error_hint(
			error_errno("%s refuses the filter '%s'", spec->name, spec->filter),
			"a filter compares the event's fields, as in 'fd == 1 && count > 9'");
	if (ioctl(counter->fd, PERF_EVENT_IOC_ID, &counter->id) ||
	    (counter->ring && !ring_attach(&counter->ring->ring, counter->fd)))
		return error_errno("cannot connect %s to its ring buffer", spec->name);
	return NULL;
}

static struct error *open_event(struct opener *o, struct planned_event *event,
				const struct target *target)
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
		if (fd < 0 && errno == ESRCH)
			break;
		if (fd < 0)
			return perf_event_explain(&event->attr, place, event->spec.name);
		o->settled[index] = true;
		struct counter counter = { .fd = fd,
					   .event = index,
					   .target = target - o->plan->targets.all.items,
					   .cpu = *cpu,
					   .ring = rings_find(o->rings, event, *cpu) };
		TRY(connect_counter(vector_push(&o->counters->all, counter), event));
	}
	return NULL;
}

/** Looks at the side-band records so far, and leaves them in their rings. */
static void find_heirs(struct opener *o)
{
	const struct event_list no_events = { .big_endian = HOST_BIG_ENDIAN };
	AUTO_FREE uint8_t *scratch = mem_alloc(LARGEST_RECORD);
	vector_for_each(ring, o->rings) {
		struct ring view = ring->ring;
		ring_begin(&view);
		for (struct span bytes; ring_next(&view, scratch, &bytes);) {
			struct record record;
			struct task_record task;
			record_parse(&no_events, bytes.data, bytes.size, &record);
			if (record.type == RECORD_FORK && record_decode_task(&record, &task))
				hash_map_set(&o->heirs, task.tid, 0, true);
		}
	}
}

static struct error *open_target(struct opener *o, const struct target *target)
{
	struct counters *counters = o->counters;
	o->first_here = counters->all.count;
	// A count has no echoes to tell apart, so it is left to inheritance. That fails only if the
	// thread was being made during the very microseconds in which its parent got the events.
	bool is_heir = hash_map_get(&o->heirs, target->pid, 0);
	vector_for_each(event, &o->plan->events)
		if (!is_heir || event->role != ROLE_COUNTED)
			TRY(open_event(o, event, target));
	if (!target->round || counters->all.count == o->first_here)
		return NULL;
	echoes_add_thread(&counters->echoes, target->pid, target->round,
			  clock_now_ns(o->plan->options->clock));
	for (size_t i = o->first_here; i < counters->all.count; i++)
		echoes_add_id(&counters->echoes, counters->all.items[i].id, target->round);
	return NULL;
}

static bool is_busy(int32_t tid)
{
	struct task_stat task;
	return proc_read_stat(tid, &task) && (task.state == 'R' || task.state == 'D');
}

/**
 * A thread that is being made may be past the point of inheriting, yet not listed. Its maker may
 * be waiting for a CPU, so this waits until each new target has gone to sleep or has run a while.
 */
static void await_clones(const struct targets *targets)
{
	AUTO_VECTOR(struct busy_thread {
		int32_t tid;
		uint64_t enough_ns;
	})
	busy = { 0 };
	vector_for_each(target, &targets->all)
		if (target->round == targets->rounds && is_busy(target->pid))
			vector_push(&busy, (struct busy_thread){ target->pid,
								 proc_cpu_time_ns(target->pid) +
									 CLONE_IN_PROGRESS_US *
										 NS_PER_US });
	for (unsigned waits = 0; busy.count && waits < MOST_CLONE_WAITS; waits++) {
		usleep(CLONE_IN_PROGRESS_US);
		while (busy.count &&
		       (!is_busy(vector_last(&busy)->tid) ||
			proc_cpu_time_ns(vector_last(&busy)->tid) >= vector_last(&busy)->enough_ns))
			busy.count--;
	}
}

static bool find_more_targets(struct opener *o)
{
	struct targets *targets = &o->plan->targets;
	if (targets->scope != SCOPE_TASKS || targets->rounds == MOST_ROUNDS)
		return false;
	await_clones(targets);
	if (!targets_find_new_threads(targets))
		return false;
	usleep(CLONE_IN_PROGRESS_US); // it is listed a little ahead of its FORK record
	find_heirs(o);
	return true;
}

static void opener_deinit(struct opener *o)
{
	free(o->settled);
	hash_map_deinit(&o->heirs);
}

struct error *counters_open(struct counters *counters, struct plan *plan, const ring_list *rings)
{
	CLEANUP(opener_deinit)
	struct opener opener = { counters, plan, rings,
				 .settled = NEW_ARRAY(bool, plan->events.count) };
	const struct targets *targets = &plan->targets;
	for (size_t i = 0; i < targets->all.count || find_more_targets(&opener); i++)
		TRY(open_target(&opener, &targets->all.items[i]));

	vector_for_each(counter, &counters->all)
		if (targets->all.items[counter->target].measured)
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
	echoes_deinit(&counters->echoes);
}

struct error *counters_describe(const struct counters *counters, const struct plan *plan,
				struct event_list *events)
{
	events->big_endian = HOST_BIG_ENDIAN;
	vector_for_each(planned, &plan->events) {
		const struct event_spec *spec = &planned->spec;
		struct event *event;
		TRY(event_list_add_attr(events, &planned->attr, &event));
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

void counters_switch(const struct counters *counters, const struct plan *plan,
		     enum counter_choice choice, bool on)
{
	vector_for_each(counter, &counters->all) {
		const struct planned_event *event = &plan->events.items[counter->event];
		if (plan_is_member(plan, event) ||
		    (choice != COUNTERS_ALL && event->role == ROLE_SIDE_BAND) ||
		    (choice == COUNTERS_NOT_WAITING && event->attr.flags & ATTR_ENABLE_ON_EXEC))
			continue;
		ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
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
		if (reading->own.id == counter->id)
			return true;
	return false;
}
