#include "record/plan.h"

#include "resolve/unwind/unwinder.h"

enum {
	DEFAULT_FREQUENCY = 999, // out of step with whatever runs each millisecond
	DEFAULT_STACK_COPY = 32768,
};

struct error *plan_init(struct plan *plan, struct record_options *options)
{
	*plan = (struct plan){ .options = options, .wants_switches = options->switch_events };
	if (options->frequency && options->period)
		return error_new(ERR_USAGE, "give either -F or -c, not both");
	return targets_init(&plan->targets, options);
}

void plan_deinit(struct plan *plan)
{
	vector_for_each(event, &plan->events)
		vector_deinit(&event->cpus);
	vector_deinit(&plan->events);
	targets_deinit(&plan->targets);
	bpf_programs_destroy(plan->bpf);
}

static uint64_t allowed_frequency(struct plan *plan, uint64_t wanted)
{
	uint64_t most = perf_event_setting("max_sample_rate", DEFAULT_FREQUENCY);
	if (wanted > most && wanted != UINT64_MAX && !plan->noted_rate_limit) {
		cli_note("sampling at %ju Hz, which is kernel.perf_event_max_sample_rate",
			 (uintmax_t)most);
		plan->noted_rate_limit = true;
	}
	return MIN(wanted, most);
}

/** An event's own terms come first, then the options, then what suits its kind. */
static void set_rate(struct plan *plan, struct attr *attr, const struct event_spec *spec)
{
	const struct record_options *options = plan->options;
	bool has_own = spec->period || spec->frequency;
	uint64_t period = has_own ? spec->period : options->period;
	uint64_t frequency = has_own ? spec->frequency : options->frequency;
	if (!period && !frequency &&
	    (attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT))
		period = 1;
	attr->period = period ?: allowed_frequency(plan, frequency ?: DEFAULT_FREQUENCY);
	if (!period)
		attr->flags |= ATTR_FREQ;
	// One hit of a tracepoint may count for many, as in sched_stat_runtime. Without the field
	// the kernel would write that many samples.
	if (!period || (attr->type == PERF_TYPE_TRACEPOINT && period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static struct error *set_call_graph(struct planned_event *event,
				    const struct record_options *options)
{
	struct attr *attr = &event->attr;
	const struct event_spec *spec = &event->spec;
	struct call_graph graph = options->call_graph;
	if (spec->call_graph)
		TRY(error_prefix(call_graph_parse(spec->call_graph, &graph), "%s", spec->name));
	if (!graph.method && (options->stacks_for_all || attr->flags & ATTR_FREQ))
		graph.method = unwinder_host_registers() ? CALL_GRAPH_DWARF : CALL_GRAPH_FP;
	if (!graph.method || graph.method == CALL_GRAPH_NONE)
		return NULL;
	// The CPU records only the calls of user space.
	if (graph.method == CALL_GRAPH_LBR && attr->flags & ATTR_EXCLUDE_USER)
		graph.method = CALL_GRAPH_FP;

	// The frame-pointer chain is there for DWARF too: it continues a stack beyond the copy.
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = spec->max_stack ?: graph.max_stack;
	if (attr->flags & ATTR_EXCLUDE_KERNEL)
		attr->flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
	if (graph.method == CALL_GRAPH_DWARF) {
		if (!unwinder_host_registers())
			return error_hint(error_new(ERR_UNSUPPORTED,
						    "there is no unwinder for this architecture"),
					  "use --call-graph fp");
		uint32_t size = spec->stack_size ?: graph.stack_size;
		// A copy that is kept must fit in a record.
		event->wants_whole_stacks = !size && !options->keep_stacks;
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = unwinder_host_registers();
		attr->sample_stack_user = ALIGN_UP(size ?: DEFAULT_STACK_COPY, 8);
	} else if (graph.method == CALL_GRAPH_FP) {
		unwinder_ask_for_leaf_callers(attr);
	} else if (graph.method == CALL_GRAPH_LBR) {
		if (options->branches)
			return error_new(ERR_USAGE,
					 "-b and --call-graph lbr need the same hardware");
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS;
	}
	return NULL;
}

static struct error *set_sampling(struct plan *plan, struct planned_event *event)
{
	struct attr *attr = &event->attr;
	const struct event_spec *spec = &event->spec;
	const struct record_options *options = plan->options;
	set_rate(plan, attr, spec);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (attr->type == PERF_TYPE_BREAKPOINT || options->data_addresses)
		attr->sample_type |= PERF_SAMPLE_ADDR;
	if (options->data_addresses)
		attr->sample_type |= PERF_SAMPLE_DATA_SRC;
	if (options->weights)
		attr->sample_type |= PERF_SAMPLE_WEIGHT;
	if (options->all_cgroups)
		attr->sample_type |= PERF_SAMPLE_CGROUP;
	if (options->branches && attr->type != PERF_TYPE_TRACEPOINT) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	}
	if (spec->sample_read) {
		attr->sample_type |= PERF_SAMPLE_READ;
		attr->read_format |= spec->leader >= 0 ? PERF_FORMAT_GROUP : 0;
	}
	return set_call_graph(event, options);
}

/** A member that its leader's samples count. Readers decode those samples with its attr too. */
static void follow_leader(struct attr *attr, const struct attr *leader)
{
	attr->flags |= leader->flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL;
	attr->sample_type = leader->sample_type;
	attr->read_format = leader->read_format;
	attr->branch_sample_type = leader->branch_sample_type;
	attr->sample_regs_user = leader->sample_regs_user;
	attr->sample_stack_user = leader->sample_stack_user;
	attr->sample_max_stack = leader->sample_max_stack;
}

/** A member is never disabled: it runs whenever its leader does. */
static uint64_t starting_flags(const struct plan *plan, const struct planned_event *event)
{
	bool at_exec = plan->targets.scope == SCOPE_COMMAND && !event->spec.cpu_wide;
	if (plan_is_member(plan, event))
		return 0;
	if (event->role == ROLE_SIDE_BAND)
		return at_exec ? ATTR_DISABLED | ATTR_ENABLE_ON_EXEC : 0;
	return ATTR_DISABLED | (at_exec && !plan->options->delay_ns ? ATTR_ENABLE_ON_EXEC : 0);
}

static void set_cpus(const struct plan *plan, struct planned_event *event)
{
	const struct targets *targets = &plan->targets;
	const struct event_spec *spec = &event->spec;
	bool anywhere = !plan->options->cpus.count &&
			(!spec->cpus || spec->cpus->count == targets->online.count);
	if (event->role == ROLE_COUNTED && targets->scope != SCOPE_CPUS && !spec->cpu_wide &&
	    anywhere) {
		vector_push(&event->cpus, -1);
		return;
	}
	// A task may map code on one CPU and run it on another.
	vector_for_each(cpu, event->role == ROLE_SIDE_BAND ? &targets->online : &targets->chosen)
		if (!spec->cpus || cpu_list_has(spec->cpus, *cpu))
			vector_push(&event->cpus, *cpu);
}

static struct planned_event *add_event(struct plan *plan, struct event_spec spec,
				       enum event_role role)
{
	struct planned_event *event = vector_push(
		&plan->events,
		(struct planned_event){ .spec = spec, .role = role, .attr = spec.attr });
	struct attr *attr = &event->attr;
	attr->sample_type = SAMPLE_BASIC_FIELDS;
	attr->read_format = PERF_FORMAT_ID;
	attr->read_format |= role == ROLE_COUNTED ? PERF_FORMAT_TOTAL_TIME_ENABLED |
							    PERF_FORMAT_TOTAL_TIME_RUNNING
						  : FORMAT_LOST;
	attr->clockid = plan->options->clock;
	attr->flags |= ATTR_SAMPLE_ID_ALL | ATTR_USE_CLOCKID | starting_flags(plan, event);
	if (plan->targets.scope != SCOPE_CPUS && !spec.cpu_wide && spec.inherit != SPEC_NO)
		attr->flags |= ATTR_INHERIT;
	if (spec.max_precise)
		attr->flags |= ATTR_PRECISE_MASK;
	set_cpus(plan, event);
	return event;
}

struct error *plan_add_specs(struct plan *plan, size_t first, enum event_role role)
{
	const struct event_specs *specs = &plan->options->events;
	int shift = (int)plan->events.count - (int)first;
	for (size_t i = first; i < specs->all.count; i++) {
		struct event_spec spec = specs->all.items[i];
		if (spec.leader >= 0)
			spec.leader += shift;
		struct planned_event *event = add_event(plan, spec, role);
		if (role != ROLE_SAMPLED)
			continue;
		if (plan_is_member(plan, event) && plan->events.items[spec.leader].spec.sample_read)
			follow_leader(&event->attr, &plan->events.items[spec.leader].attr);
		else
			TRY(set_sampling(plan, event));
	}
	return NULL;
}

static struct error *parse_default_event(struct event_specs *specs)
{
	size_t first = specs->all.count;
	TRY(event_specs_parse(specs, "cycles"));
	if (event_specs_latest_opens(specs, ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_FREQ))
		return NULL;
	specs->all.count = first;
	return event_specs_parse(specs, "cpu-clock");
}

/** Moves the events from `first` on, which are in no group, ahead of the others. */
static void move_to_front(struct plan *plan, size_t first)
{
	struct planned_event *events = plan->events.items;
	size_t count = plan->events.count - first;
	AUTO_FREE struct planned_event *moved = mem_copy(events + first, count * sizeof(*events));
	memmove(events + count, events, first * sizeof(*events));
	memcpy(events, moved, count * sizeof(*events));
	vector_for_each(event, &plan->events)
		if (event->spec.leader >= 0)
			event->spec.leader += count;
}

struct planned_event *plan_add_dummy(struct plan *plan, const char *name, enum event_role role,
				     uint64_t flags)
{
	struct event_spec spec = {
		.name = name, .attr = perf_event_dummy(), .levels_given = true, .leader = -1
	};
	spec.attr.period = 1;
	spec.attr.flags |= flags;
	return add_event(plan, spec, role);
}

struct error *plan_finish(struct plan *plan)
{
	struct record_options *options = plan->options;
	if (plan->wants_default_event) {
		size_t first_spec = options->events.all.count, first = plan->events.count;
		TRY(parse_default_event(&options->events));
		TRY(plan_add_specs(plan, first_spec, ROLE_SAMPLED));
		move_to_front(plan, first);
	}
	bool runs_somewhere = !plan->events.count;
	vector_for_each(event, &plan->events)
		runs_somewhere |= event->cpus.count > 0;
	if (!runs_somewhere)
		return error_new(ERR_USAGE, "%s does not exist on any of the chosen CPUs",
				 plan->events.items[0].spec.name);
	// Switches can come in floods, so they stay out of the side-band rings.
	if (plan->wants_switches)
		plan_add_dummy(plan, "dummy/switches/", ROLE_SAMPLED, ATTR_CONTEXT_SWITCH);
	uint64_t of_tasks = ATTR_MMAP | ATTR_COMM | ATTR_TASK |
			    (options->data_addresses ? ATTR_MMAP_DATA : 0) |
			    (options->namespaces ? ATTR_NAMESPACES : 0);
	plan_add_dummy(plan, "dummy", ROLE_SIDE_BAND,
		       of_tasks | ATTR_MMAP2 | ATTR_BUILD_ID | ATTR_COMM_EXEC |
			       (plan_samples_kernel(plan) ? ATTR_KSYMBOL : 0) |
			       (options->all_cgroups ? ATTR_CGROUP : 0));
	if (options->cgroups)
		plan_add_dummy(plan, "dummy/cgroup/", ROLE_SIDE_BAND, of_tasks)->is_witness = true;
	return NULL;
}

bool plan_place(const struct plan *plan, const struct planned_event *event,
		const struct target *target, struct attr *attr, struct event_place *place)
{
	*attr = event->attr;
	if (job_copies(event->bpf_job))
		attr->sample_stack_user =
			sizeof(uint64_t); // the least that keeps the field's layout
	// An idle CPU has no ticks, so the kernel would take any rate there to be too high.
	if (job_filters(event->bpf_job) && attr_is_clock(attr))
		attr->flags |= ATTR_EXCLUDE_IDLE;
	if (event->role == ROLE_SIDE_BAND)
		attr->config2 = plan->mark;
	if (event->spec.cpu_wide || job_filters(event->bpf_job)) {
		*place = (struct event_place){ .pid = -1 };
		return target == plan->targets.all.items;
	}
	*place = (struct event_place){ .pid = target->pid, .is_cgroup = target->is_cgroup };
	if (event->role == ROLE_SIDE_BAND)
		return event->is_witness ? target->is_cgroup : target->tracked;
	if (!target->inherits && event->spec.inherit != SPEC_YES)
		attr->flags &= ~ATTR_INHERIT;
	return target->measured;
}

bool plan_samples_kernel(const struct plan *plan)
{
	vector_for_each(event, &plan->events)
		if (event->role == ROLE_SAMPLED && !(event->attr.flags & ATTR_EXCLUDE_KERNEL))
			return true;
	return false;
}
