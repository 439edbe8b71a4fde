#include "profile/select/reading.h"

#include <inttypes.h>

#include "base/queue.h"
#include "format/open.h"
#include "format/read_ahead.h"
#include "format/stack_limit.h"
#include "kernel/counter_changes.h"
#include "kernel/losses.h"
#include "profile/select/cgroups.h"

enum {
	RECORDS_BETWEEN_CHECKS = 1 << 14,
};

struct reading {
	struct derivation derivation;
	struct profile *profile;
	struct trace *trace;
	const struct reading_config *config;
	uint32_t first_event_id;
	uint64_t most_stack_nodes;

	struct binary_set *binaries;
	struct frame_maker frames;
	struct stacks *stacks;
	struct derivers derivers;
	struct cgroups cgroups;
	selection_list stored_selections;

	struct read_ahead ahead;   // if it has a state
	struct decoded_record own; // the last that was read, without that
	uint64_t sample_records, malformed, ownerless;
	struct loss_counter losses;
	struct timer_account {
		uint64_t samples, periods;
		uint32_t loss_id; // the row of its closing LOST_SAMPLES, or 0
	} * timers;		  // by event index
	struct hash_map record_count_ids;
	struct counter_changes counters;
	struct selector selector;
};

struct derivation *reading_derivation(struct reading *r)
{
	return &r->derivation;
}

const struct derivers *reading_derivers(const struct reading *r)
{
	return &r->derivers;
}

struct selector *reading_selector(struct reading *r)
{
	return &r->selector;
}

const char *reading_cgroup_path(const struct reading *r, uint64_t id)
{
	return cgroups_path(&r->cgroups, id);
}

uint32_t reading_stack_at(struct reading *r, const struct thread *thread, uint64_t address)
{
	struct sample_place place = { .process = thread ? thread->process : NULL,
				      .ip = address,
				      .has_ip = true };
	uint32_t id = stacks_add(r->stacks, &place, stack_key_of(place.chain, address),
				 r->derivers.time, CHAIN_AS_RECORDED);
	selector_use_stack(&r->selector, id);
	return id;
}

static bool wants_rows(const struct derivation *derivation, enum table_id table)
{
	return selector_wants(&((const struct reading *)derivation)->selector, table);
}

static bool offer_derived_sample(struct derivation *derivation, struct sample *sample)
{
	struct selector *selector = &((struct reading *)derivation)->selector;
	if (!selector_takes_sample(selector, sample))
		return false;
	selector_add_sample(selector, sample);
	return true;
}

static uint64_t offer_derived_row(struct derivation *derivation, enum table_id table,
				  struct value *row)
{
	return selector_offer_row(&((struct reading *)derivation)->selector, table, row);
}

/** Offers the record as a sample of `event`. Its stack is found the first time that it is taken. */
static inline void offer_sample(struct reading *r, struct sample *sample, struct decoded_record *d,
				const struct event *event, uint64_t period)
{
	sample->event_id = r->first_event_id + event->index;
	sample->time = sample->start = d->record.time;
	sample->period = period;
	if (unlikely(r->profile->events.items[sample->event_id].kind == EVENT_WAITS))
		sample->start -= MIN(period, sample->time);
	if (!selector_takes_sample(&r->selector, sample))
		return;
	if (!sample->event) {
		sample->stack_id = derivation_stack(&r->derivation, d, sample->thread, STACK_WHOLE);
		sample->stack_end = d->record.chain_end;
		derivation_need(&r->derivation, r->derivation.record_number);
	}
	sample->event = event;
	selector_add_sample(&r->selector, sample);
}

static void offer_counter_samples(struct reading *r, struct sample *sample,
				  struct decoded_record *d)
{
	struct counter_walk walk = counter_walk_start(&r->trace->info.events, &d->record,
						      sample->fields, sample->thread_id);
	sample->counter = &walk.value;
	while (counter_walk_next(&walk, &r->counters))
		if (walk.change)
			offer_sample(r, sample, d, walk.event, walk.change);
	sample->counter = NULL;
}

static void place_thread(struct reading *r, const struct decoded_record *d)
{
	struct thread *thread = tasks_sampled_thread(r->derivation.tasks, d->fields.pid,
						     d->fields.tid, record_cpumode(&d->record));
	if (thread && d->fields.extras.cgroup)
		cgroups_place_thread(&r->cgroups, thread, d->fields.extras.cgroup, d->record.time);
}

static void take_sample(struct reading *r, struct decoded_record *d)
{
	const struct record *record = &d->record;
	const struct sample_fields *fields = &d->fields;
	r->sample_records++;
	if (unlikely(!d->is_whole_sample)) {
		*(record->event ? &r->malformed : &r->ownerless) += 1;
		derivers_cut(&r->derivers);
		return;
	}
	derivation_offer_origin(&r->derivation, record->time);
	r->timers[record->event->index].samples++;
	r->timers[record->event->index].periods += fields->period;
	if (unlikely(event_samples(record->event, PERF_SAMPLE_CGROUP)))
		place_thread(r, d);
	struct claim claim = r->derivation.claims[record->event->index];
	if (unlikely(claim.deriver)) {
		claim.deriver->sample(claim.deriver, d);
		if (claim.derived_id)
			return;
	}
	const struct thread *thread = derivation_thread(&r->derivation, d);
	// An initialiser would clear it with `rep stos`, which takes longer than decoding the
	// sample.
	struct sample sample;
	sample.ip = fields->ip;
	sample.has_ip = event_samples(record->event, PERF_SAMPLE_IP);
	sample.cpu = fields->cpu;
	sample.thread_id = thread ? thread->id : 0;
	sample.comm_id = thread ? thread->comm_id : 0;
	sample.event = NULL;
	sample.record = record;
	sample.fields = fields;
	sample.thread = thread;
	sample.counter = NULL;
	sample.tracepoint_table = NULL;
	if (unlikely(fields->read.size))
		offer_counter_samples(r, &sample, d);
	else
		offer_sample(r, &sample, d, record->event, fields->period);
}

static void count_records(struct reading *r, uint32_t type, uint64_t count)
{
	__auto_type rows = &r->profile->record_counts;
	uint32_t *id = hash_map_slot(&r->record_count_ids, type, 0);
	if (!*id) {
		*id = rows->count;
		vector_push(rows, (struct record_count_row){ r->derivation.trace_id, type });
	}
	rows->items[*id].count += count;
}

/** perf ends with a LOST_SAMPLES for each of an event's counters. They make one row here. */
static void add_loss(struct reading *r, const struct record *record, uint64_t count)
{
	__auto_type rows = &r->profile->losses;
	bool is_timers = record->type == RECORD_LOST_SAMPLES && !record->time && record->event &&
			 attr_is_clock(&record->event->attr);
	uint32_t *id = is_timers ? &r->timers[record->event->index].loss_id : &(uint32_t){ 0 };
	if (!*id) {
		*id = rows->count;
		vector_push(rows,
			    (struct loss_row){ r->derivation.trace_id,
					       record->time ? record_sample_id(record).cpu : NO_ID,
					       record->time });
	}
	rows->items[*id].count += count;
}

/** The kernel counts a timer's overruns as lost, though it adds their time to the next sample. */
static void forgive_overruns(struct reading *r)
{
	__auto_type rows = &r->profile->losses;
	vector_for_each(event, &r->trace->info.events.all) {
		const struct attr *attr = &(*event)->attr;
		const struct timer_account *timer = &r->timers[(*event)->index];
		uint64_t period = attr->flags & ATTR_FREQ && attr->period ? NS_PER_S / attr->period
									  : attr->period;
		uint64_t ticks = period ? timer->periods / period : 0,
			 *lost = &rows->items[timer->loss_id].count;
		*lost -= MIN(*lost, ticks - MIN(ticks, timer->samples));
	}
	size_t kept = 1;
	for (size_t id = 1; id < rows->count; id++)
		if (rows->items[id].count)
			rows->items[kept++] = rows->items[id];
	rows->count = kept;
}

static void take_sideband(struct reading *r, const struct record *record)
{
	if (!record_type_is_gap(record->type))
		count_records(r, record->type, 1);
	r->malformed += !tasks_apply(r->derivation.tasks, record);
	cgroups_take_record(&r->cgroups, record);
	uint64_t lost = loss_counter_take(&r->losses, record);
	if (lost)
		add_loss(r, record, lost);
	derivers_take_record(&r->derivers, record);
	vector_for_each(observer, &r->selector.observers)
		if ((*observer)->record)
			(*observer)->record(*observer, record);
}

static bool should_go_on(const struct reading *r)
{
	if (r->config->progress)
		r->config->progress("reading",
				    r->ahead.state ? r->ahead.bytes_read : r->trace->bytes_read,
				    r->trace->bytes_total);
	return selector_goes_on(&r->selector);
}

static inline struct decoded_record *next_record(struct reading *r)
{
	if (!r->ahead.state) {
		if (unlikely(!trace_next(r->trace, &r->own.record)))
			return NULL;
		decoded_record_fill(&r->own);
		return &r->own;
	}
	const struct decoded_record *soon = read_ahead_peek(&r->ahead);
	if (likely(soon && soon->is_whole_sample && r->derivation.stacks))
		stacks_prefetch(r->stacks, soon);
	return read_ahead_next(&r->ahead);
}

const struct decoded_record *reading_step(struct reading *r)
{
	struct decoded_record *d;
	if (unlikely(stacks_node_count(r->stacks) > r->most_stack_nodes || !(d = next_record(r))))
		return NULL;
	derivers_advance(&r->derivers, d->record.time);
	if (d->record.type == RECORD_SAMPLE)
		take_sample(r, d);
	else
		take_sideband(r, &d->record);
	return d;
}

static void end_records(struct reading *r)
{
	read_ahead_deinit(&r->ahead);
	if (stacks_node_count(r->stacks) > r->most_stack_nodes)
		trace_note_damage(
			r->trace,
			"its stacks pass the limit of %d nodes for each byte of the file, so later records were not read",
			STACK_NODES_PER_BYTE);
	derivers_end(&r->derivers);
	forgive_overruns(r);
	if (r->sample_records)
		count_records(r, RECORD_SAMPLE, r->sample_records);
	if (r->malformed)
		trace_note_damage(r->trace,
				  "%" PRIu64
				  " records are too short for their fields and were left out",
				  r->malformed);
	if (r->ownerless)
		trace_note_damage(r->trace,
				  "%" PRIu64
				  " samples belong to no described event and were left out",
				  r->ownerless);
}

/** Tells the trace's reader which samples it may skip. */
static void skip_unselected_times(struct reading *r)
{
	struct trace *trace = r->trace;
	const struct trace_row *row = &r->profile->traces.items[r->derivation.trace_id];
	if (!row->origin || r->derivers.uses_samples || r->config->needed ||
	    selection_has_cgroups(r->selector.selection))
		return;
	// A counter's change depends on the sample before, and a wait on what came before its end.
	vector_for_each(event, &trace->info.events.all)
		if (event_samples(*event, PERF_SAMPLE_READ) ||
		    event_has_spans(&r->profile->events.items[r->first_event_id + (*event)->index]))
			return;
	struct time_window window = selection_window(r->selector.selection, row);
	trace->wanted_from = window.from;
	trace->wanted_to = window.to;
}

static void find_origin(struct reading *r)
{
	struct derivation *d = &r->derivation;
	vector_for_each(stored, &r->stored_selections)
		if (stored->time.from.kind == TIME_ABSOLUTE)
			d->least_origin = MAX(d->least_origin, stored->time.from.ns);
	derivation_offer_origin(d, r->trace->first_sample_time);
	struct trace_row *row = &r->profile->traces.items[d->trace_id];
	if (!selection_needs_end(r->selector.selection))
		return;
	// A saved selection ends where it was cut, whatever later records it holds.
	uint64_t end = trace_last_time(r->trace);
	vector_for_each(stored, &r->stored_selections)
		if (stored->time.to.kind == TIME_ABSOLUTE)
			end = MIN(end, stored->time.to.ns);
	row->last_record_time = end;
	row->first_record_time = MIN(r->trace->info.clock_ns ?: row->origin ?: end, end);
}

struct reading *reading_start(struct profile *profile, struct trace *trace,
			      const struct reading_config *config)
{
	struct reading *r = NEW(struct reading);
	const struct profile_options *options = config->options;
	enum source_detail detail = !config->without_lines ? DETAIL_LINES
				    : options->no_inline   ? DETAIL_FUNCTIONS
							   : DETAIL_INLINES;
	*r = (struct reading){
		.derivation = { profile, trace, profile->traces.count,
				.unwinder = unwinder_create(&trace->info), .needed = config->needed,
				.wants = wants_rows, .add_sample = offer_derived_sample,
				.add_row = offer_derived_row },
		.profile = profile,
		.trace = trace,
		.config = config,
		.cgroups.history = &profile->tasks,
		.timers = NEW_ARRAY(struct timer_account, trace->info.events.all.count),
		.first_event_id = profile->events.count,
		.most_stack_nodes = stack_limit_most_nodes(trace->bytes_total),
		.binaries = binary_set_create(&trace->info, &options->search),
		.frames = { profile,
			    symbolizer_create(&trace->info, &trace->names, &options->search,
					      detail),
			    options->no_inline },
	};
	if (trace->input.seen_until)
		selection_store(&(struct selection){ .time.from = { TIME_ABSOLUTE,
								    trace->input.seen_until + 1 } },
				&(struct trace_row){ 0 }, &trace->info);
	const struct selection *selection =
		config->as_stored
			? &options->selection
			: selection_list_load(&r->stored_selections, trace, &options->selection);
	selector_init(&r->selector, profile, selection, false, config->recipients.sink);
	profile_add_trace(profile, trace);
	find_origin(r);
	r->derivation.tasks = tasks_create(r->binaries, &profile->tasks, r->derivation.trace_id);
	r->stacks = stacks_create(&r->frames, r->derivation.tasks, config->naming);
	r->derivation.stacks = config->without_stacks ? NULL : r->stacks;
	derivers_init(&r->derivers, &r->derivation);
	selection_label_events(selection, profile, r->first_event_id);
	skip_unselected_times(r);
	selector_begin(&r->selector, &config->recipients, r, trace);
	return r;
}

static void find_static_files(struct reading *r)
{
	struct symbolizer *with_lines = symbolizer_create(
		&r->trace->info, &r->trace->names, &r->config->options->search, DETAIL_LINES);
	frame_maker_find_static_files(&r->frames, with_lines);
	symbolizer_destroy(with_lines);
}

void reading_finish(struct reading *r)
{
	struct profile *profile = r->profile;
	end_records(r);
	stacks_name(r->stacks, r->config->progress);
	derivers_finish(&r->derivers);
	selector_end(&r->selector);

	// Rows that refer to the trace's binaries are completed while those are still there.
	for (size_t id = r->selector.uses.first_ids[TABLE_MAPS]; id < profile->tasks.maps.count;
	     id++) {
		struct map_row *map = &profile->tasks.maps.items[id];
		struct binary *binary = TAKE(map->mapping.binary);
		if (profile_has_row(profile, TABLE_MAPS, id))
			map->dso_id = frame_maker_dso(&r->frames, binary);
	}
	if (r->config->without_lines)
		find_static_files(r);
	frame_maker_finish(&r->frames);
	selector_finish(&r->selector);
	AUTO_FREE char *damage = trace_describe_damage(r->trace);
	profile->traces.items[r->derivation.trace_id].damage = profile_text(profile, damage);
	if (r->trace->goes_on) {
		AUTO_FREE char *note =
			mem_printf("%s is still being recorded, and was read as far as it goes",
				   r->trace->input.name);
		vector_push(&profile->notes, profile_text(profile, note));
	}

	derivers_deinit(&r->derivers);
	cgroups_deinit(&r->cgroups);
	selection_list_deinit(&r->stored_selections);
	stacks_destroy(r->stacks);
	symbolizer_destroy(r->frames.symbolizer);
	unwinder_destroy(r->derivation.unwinder);
	tasks_destroy(r->derivation.tasks);
	binary_set_destroy(r->binaries);
	hash_map_deinit(&r->record_count_ids);
	counter_changes_deinit(&r->counters);
	free(r->timers);
	free(r);
}

void profile_read_trace(struct profile *profile, struct trace *trace,
			const struct reading_config *config)
{
	struct reading *r = reading_start(profile, trace, config);
	if (read_ahead_pays(trace))
		read_ahead_init(&r->ahead, trace, thread_cpu_count() > 1 + config->busy_threads);
	for (uint32_t count = 1; reading_step(r); count++)
		if (unlikely(count % RECORDS_BETWEEN_CHECKS == 0) && !should_go_on(r))
			break;
	reading_finish(r);
}
