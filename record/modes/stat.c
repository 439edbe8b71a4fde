/* --stat: reads counters at the start, at intervals and at the end, into READ records. */
#include "base/quantity.h"
#include "format/questions.h"
#include "record/modes.h"
#include "record/modes/questions.h"

/* Few enough that most CPUs count them all at once. */
static const struct usual_event {
	const char *name;
	bool in_kernel; // so that it would count nothing for an ordinary user
} usual_events[] = {
	{ "task-clock" },
	{ "context-switches", true },
	{ "cpu-migrations", true },
	{ "page-faults" },
	{ "cycles" },
	{ "instructions" },
	{ "branches" },
	{ "branch-misses" },
};

struct stat_state {
	bool wanted;
	uint64_t interval_ns;
	bool started, ticked;
};

static struct error *parse_interval(const char *text, void *field)
{
	struct stat_state *mode = field;
	mode->wanted = true;
	return quantity_parse(text, QUANTITY_DURATION, NS_PER_MS, &mode->interval_ns);
}

static const struct cli_option options[] = {
	{ .name = "stat",
	  .parse = cli_parse_flag,
	  .offset = offsetof(struct stat_state, wanted),
	  .help = "count the events of -e, or the usual ones" },
	{ .name = "interval",
	  .letter = 'I',
	  .value = "MS",
	  .parse = parse_interval,
	  .help = "count, and keep the counts of every MS milliseconds" },
	{ 0 },
};

static bool wanted(const void *state)
{
	return ((const struct stat_state *)state)->wanted;
}

static bool only_counts(const struct record_options *own)
{
	vector_for_each(spec, &own->events.all)
		if (spec->sample_read || spec->period || spec->frequency || spec->call_graph)
			return false;
	return !record_options_ask_for_sampling(own) && !own->stacks_for_all &&
	       !own->call_graph.method;
}

static struct error *add_usual_events(struct plan *plan)
{
	struct event_specs *specs = &plan->options->events;
	for (size_t i = 0; i < ARRAY_SIZE(usual_events); i++) {
		size_t first = specs->all.count;
		TRY(event_specs_parse(specs, usual_events[i].name));
		uint64_t flags =
			usual_events[i].in_kernel ? 0 : ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
		// The first stays regardless, so that a refusal of everything gets explained.
		if (i && !event_specs_latest_opens(specs, flags))
			specs->all.count = first;
		TRY(plan_add_specs(plan, first, ROLE_COUNTED));
	}
	return NULL;
}

#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static bool counts_tasks(const struct plan *plan, const struct planned_event *event)
{
	return plan->targets.scope != SCOPE_CPUS && !event->spec.cpu_wide;
}

/**
 * Whether it counts a task on some CPUs only: those of -C, or of one kind of core. The kernel calls
 * it enabled wherever the task runs, so scaling by that time would count the other CPUs too.
 */
static bool is_confined(const struct plan *plan, const struct planned_event *event)
{
	return counts_tasks(plan, event) && event->cpus.count && event->cpus.items[0] >= 0 &&
	       event->cpus.count < plan->targets.online.count;
}

static bool may_be_multiplexed(const struct planned_event *event)
{
	uint32_t type = event->attr.type;
	return event->spec.cpus || (type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT &&
				    type != PERF_TYPE_BREAKPOINT);
}

/* Never multiplexed, so its running time on each CPU is the time that the task spent there. */
static const char residency_event[] = "dummy/residency/";

static void add_residency_event(struct plan *plan)
{
	bool needed = false;
	vector_for_each(event, &plan->events)
		needed |= is_confined(plan, event) && may_be_multiplexed(event);
	if (!needed)
		return;
	cpu_list *cpus = &plan_add_dummy(plan, residency_event, ROLE_COUNTED, 0)->cpus;
	cpus->count = 0;
	vector_for_each(cpu, &plan->targets.chosen)
		vector_push(cpus, *cpu);
}

/** This mode is planned first, so any events so far are those of -e. */
static struct error *plan_events(UNUSED void *state, struct plan *plan)
{
	vector_for_each(event, &plan->events)
		event->attr.read_format |= TIMES;
	if (!plan->events.count)
		TRY(add_usual_events(plan));
	add_residency_event(plan);
	return NULL;
}

/** How long each target has run on each CPU. */
struct residency {
	VECTOR(uint64_t) ns;
	size_t cpus;
};

static uint64_t *residency_of(struct residency *residency, const struct counter *counter)
{
	return vector_at(&residency->ns, counter->target * residency->cpus + counter->cpu);
}

static void residency_read(struct residency *residency, const struct recording *recording)
{
	const struct plan *plan = recording->plan;
	residency->cpus = *vector_last(&plan->targets.online) + 1;
	struct counter_reading reading;
	vector_for_each(counter, &recording->counters->all)
		if (plan->events.items[counter->event].spec.name == residency_event &&
		    counter_read(counter, plan, &reading))
			*residency_of(residency, counter) = reading.running_ns;
}

/** The counters of one event and one task, on all CPUs, or else one counter. */
struct series {
	const struct counter *first, *end;
	bool of_task;
};

static struct series series_at(const struct recording *recording, const struct counter *first)
{
	const struct plan *plan = recording->plan;
	struct series series = { first, first + 1,
				 counts_tasks(plan, &plan->events.items[first->event]) };
	while (series.of_task && series.end <= vector_last(&recording->counters->all) &&
	       series.end->event == first->event && series.end->target == first->target)
		series.end++;
	return series;
}

/** A task's counter on one CPU is enabled wherever the task runs, but runs only on that CPU. */
static struct counter_reading read_series(const struct plan *plan, struct series series,
					  struct residency *residency)
{
	const struct planned_event *event = &plan->events.items[series.first->event];
	bool confined = is_confined(plan, event);
	struct counter_reading sum = { 0 }, part;
	for (const struct counter *counter = series.first; counter < series.end; counter++) {
		if (!counter_read(counter, plan, &part))
			continue;
		sum.own.value += part.own.value;
		sum.running_ns += part.running_ns;
		if (!confined)
			sum.enabled_ns = MAX(sum.enabled_ns, part.enabled_ns);
		else if (may_be_multiplexed(event))
			sum.enabled_ns += *residency_of(residency, counter);
	}
	sum.enabled_ns = MAX(sum.enabled_ns, sum.running_ns);
	return sum;
}

static void build_read(const struct recording *recording, struct series series,
		       const struct counter_reading *sum)
{
	const struct plan *plan = recording->plan;
	int32_t tid = series.of_task ? plan->targets.all.items[series.first->target].pid : NO_ID;
	int32_t pid = plan->targets.scope == SCOPE_TASKS && tid > 0 ? proc_process_of(tid) : tid;
	struct record_builder b = recording->builder;
	b.cpu = series.of_task ? NO_ID : series.first->cpu;
	uint64_t format = plan->events.items[series.first->event].attr.read_format;
	uint64_t id = series.first->id, value = sum->own.value;

	size_t start = record_build_start(&b, RECORD_READ, 0);
	buffer_add(b.out, (int32_t[]){ pid, tid }, sizeof(uint64_t));
	// Each event gets a record of its own: to the format of groups, it is a group of one.
	uint64_t head[] = { format & PERF_FORMAT_GROUP ? 1 : value, sum->enabled_ns,
			    sum->running_ns };
	buffer_add(b.out, head, sizeof(head));
	if (format & PERF_FORMAT_GROUP)
		buffer_add_u64(b.out, value, HOST_BIG_ENDIAN);
	buffer_add_u64(b.out, id, HOST_BIG_ENDIAN);
	if (format & FORMAT_LOST)
		buffer_add_u64(b.out, 0, HOST_BIG_ENDIAN);
	record_build_finish(&b, start, pid, tid);
	// The trailer ends in the id that says which event's format this is.
	store_u64(b.out->data + b.out->size - sizeof(id), id, HOST_BIG_ENDIAN);
}

/** The first totals are zeros, which mark the start. */
static void build_totals(struct stat_state *mode, const struct recording *recording)
{
	struct residency residency = { 0 };
	residency_read(&residency, recording);
	const struct counter *counter = recording->counters->all.items;
	while (counter <= vector_last(&recording->counters->all)) {
		struct series series = series_at(recording, counter);
		const struct planned_event *event = &recording->plan->events.items[counter->event];
		if (event->attr.read_format & TIMES && event->spec.name != residency_event) {
			struct counter_reading sum = { 0 };
			if (mode->started)
				sum = read_series(recording->plan, series, &residency);
			build_read(recording, series, &sum);
		}
		counter = series.end;
	}
	vector_deinit(&residency.ns);
	mode->started = true;
}

static struct error *opened(void *state, struct recording *recording)
{
	trace_info_add_property(recording->info, PROPERTY_COUNTERS, "");
	if (!recording->plan->options->delay_ns)
		build_totals(state, recording);
	return NULL;
}

static void resumed(void *state, struct recording *recording)
{
	if (!((struct stat_state *)state)->started)
		build_totals(state, recording);
}

static uint64_t tick(void *state, struct recording *recording)
{
	struct stat_state *mode = state;
	if (mode->started && mode->ticked)
		build_totals(mode, recording);
	mode->ticked = true;
	if (mode->interval_ns)
		return MAX(mode->interval_ns, NS_PER_MS);
	// The first totals may be gone when a piece is read, and the last still to come.
	const struct rotation_options *rotation = &recording->plan->options->rotation;
	uint64_t span_ns = rotation->every_ns ?: rotation->last_ns;
	return span_ns ? MIN(MAX(span_ns / 2, NS_PER_MS), NS_PER_S) : UINT64_MAX;
}

static void stopped(void *state, struct recording *recording)
{
	build_totals(state, recording);
}

const struct mode stat_mode = {
	.title = "Counting",
	.options = options,
	.state_size = sizeof(struct stat_state),
	.report = "counters",
	.wanted = wanted,
	.only_counts = only_counts,
	.plan = plan_events,
	.opened = opened,
	.resumed = resumed,
	.tick = tick,
	.stopped = stopped,
};
