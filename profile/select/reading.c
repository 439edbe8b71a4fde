#include "profile/select/reading.h"

#include <inttypes.h>

#include "base/queue.h"
#include "format/read_ahead.h"
#include "kernel/counter_changes.h"
#include "kernel/losses.h"
#include "profile/derive/sched_intervals.h"
#include "profile/model/stack_ends.h"
#include "profile/model/stacks.h"
#include "profile/model/totaller.h"
#include "resolve/unwind/sample_unwinding.h"

enum {
	RECORDS_BETWEEN_CHECKS = 1 << 14,
	// A few bytes can describe a deep new stack, so a forged file could fill any memory.
	STACK_NODES_GRACE = 1 << 22,
	STACK_NODES_PER_BYTE = 16,
};

struct reading {
	struct profile *profile;
	struct trace *trace;
	const struct reading_config *config;
	const struct selection *selection;
	bool takes_all;
	uint32_t trace_id, first_event_id;
	size_t first_map;
	uint64_t most_stack_nodes;

	struct binary_set *binaries;
	struct tasks *tasks;
	struct unwinder *unwinder;
	struct frame_maker frames;
	struct stacks *stacks;
	struct spells *spells;		     // or NULL
	VECTOR(struct observer *) observers; // those that want this trace

	struct read_ahead ahead;   // if it has a state
	struct decoded_record own; // the last that was read, without that
	uint64_t time;		   // of the last record that had one
	uint64_t sample_records, malformed, ownerless;
	struct loss_counter losses;
	struct hash_map record_count_ids;
	struct totaller totaller;
	struct counter_changes counters;
	struct stack_ends ends;
};

struct profile *reading_profile(struct reading *r)
{
	return r->profile;
}

struct tasks *reading_tasks(struct reading *r)
{
	return r->tasks;
}

uint32_t reading_trace_id(const struct reading *r)
{
	return r->trace_id;
}

uint32_t reading_event_id(const struct reading *r, const struct event *event)
{
	return r->first_event_id + event->index;
}

bool reading_selects(const struct reading *r, uint64_t time, int32_t cpu,
		     const struct thread *thread)
{
	return likely(r->takes_all) ||
	       (selection_takes_time(r->selection, time, r->trace->first_sample_time ?: r->time) &&
		selection_takes_task(
			r->selection, thread ? thread->process->pid : NO_ID,
			thread ? thread->tid : NO_ID,
			thread ? r->profile->tasks.comms.items[thread->comm_id].comm : NULL, cpu));
}

uint32_t reading_stack_at(struct reading *r, const struct thread *thread, uint64_t address)
{
	struct sample_place place = { .process = thread ? thread->process : NULL,
				      .ip = address,
				      .has_ip = true };
	return stacks_add(r->stacks, &place, stack_key_of(place.chain, address), r->time, false);
}

uint32_t reading_add_event(struct reading *r, const struct event_row *event)
{
	struct event_row *row = vector_push(&r->profile->events, *event);
	row->trace_id = r->trace_id;
	row->derived = true;
	profile_label_events(r->profile, r->profile->events.count - 1, r->selection);
	return r->profile->events.count - 1;
}

void reading_add_sample(struct reading *r, struct sample *sample)
{
	struct profile *profile = r->profile;
	if (!profile->events.items[sample->event_id].selected)
		return;
	totaller_add(&r->totaller, (struct stack_total){ sample->event_id,
							 sample->comm_id,
							 sample->stack_id,
							 { 1, sample->period } });
	totaller_add_cpu(&r->totaller, sample->event_id, sample->cpu, sample->period);
	sample->id = profile->sample_count;
	trace_row_add_time(&profile->traces.items[r->trace_id], sample->time);

	vector_for_each(observer, &r->observers)
		if ((*observer)->sample)
			(*observer)->sample(*observer, sample);
}

void reading_add_spell(struct reading *r, const struct spell *spell)
{
	vector_for_each(observer, &r->observers)
		if ((*observer)->spell)
			(*observer)->spell(*observer, spell);
}

static inline void find_stack(struct reading *r, struct sample *sample, struct decoded_record *d)
{
	sample_unwind(r->unwinder, sample->thread, d);
	struct sample_place place = sample_place_of(&d->record, &d->fields, sample->thread);
	d->record.chain_end = chain_end_of(&d->record, place.chain);
	sample->stack_id = stacks_add(r->stacks, &place, d->stack_key, r->time,
				      chain_is_truncated(d->record.chain_end));
	sample->chain = place.chain;
}

/** Adds the record as a sample of `event`, finding its stack the first time. */
static inline void add_sample_of(struct reading *r, struct sample *sample, struct decoded_record *d,
				 const struct event *event, uint64_t period)
{
	sample->event_id = reading_event_id(r, event);
	if (!r->profile->events.items[sample->event_id].selected)
		return;
	if (!sample->event)
		find_stack(r, sample, d);
	stack_ends_count(&r->ends, sample->stack_id, d->record.chain_end);
	sample->event = event;
	sample->period = period;
	reading_add_sample(r, sample);
}

static void add_counter_samples(struct reading *r, struct sample *sample, struct decoded_record *d,
				bool selected)
{
	struct counter_walk walk = counter_walk_start(&r->trace->info.events, &d->record,
						      sample->fields, sample->thread_id);
	sample->counter = &walk.value;
	while (counter_walk_next(&walk, &r->counters))
		if (walk.change && selected)
			add_sample_of(r, sample, d, walk.event, walk.change);
	sample->counter = NULL;
}

static void take_sample(struct reading *r, struct decoded_record *d)
{
	const struct record *record = &d->record;
	const struct sample_fields *fields = &d->fields;
	r->sample_records++;
	if (unlikely(!d->is_whole_sample)) {
		*(record->event ? &r->malformed : &r->ownerless) += 1;
		return;
	}
	if (unlikely(!r->trace->first_sample_time))
		r->trace->first_sample_time = record->time;
	enum spell_clue clue =
		unlikely(r->spells) ? spells_clue(r->spells, record->event) : CLUE_NONE;
	if (clue == CLUE_WAKEUP) {
		spells_take_wakeup(r->spells, record->time, fields);
		return;
	}
	struct thread *thread =
		tasks_sampled_thread(r->tasks, fields->pid, fields->tid, record_cpumode(record));
	// An initialiser would clear it with `rep stos`, which takes longer than decoding the
	// sample.
	struct sample sample;
	sample.time = record->time;
	sample.ip = fields->ip;
	sample.cpu = fields->cpu;
	sample.thread_id = thread ? thread->id : 0;
	sample.comm_id = thread ? thread->comm_id : 0;
	sample.event = NULL;
	sample.record = record;
	sample.fields = fields;
	sample.thread = thread;
	sample.counter = NULL;
	if (clue == CLUE_STACK) {
		find_stack(r, &sample, d);
		spells_take_stack(r->spells, &sample);
		return;
	}
	bool selected = reading_selects(r, record->time, fields->cpu, thread);
	if (unlikely(fields->read.size))
		add_counter_samples(r, &sample, d, selected);
	else if (selected)
		add_sample_of(r, &sample, d, record->event, fields->period);
}

static void count_records(struct reading *r, uint32_t type, uint64_t count)
{
	__auto_type rows = &r->profile->record_counts;
	uint32_t *id = hash_map_slot(&r->record_count_ids, type, 0);
	if (!*id) {
		*id = rows->count;
		vector_push(rows, (struct record_count_row){ r->trace_id, type });
	}
	rows->items[*id].count += count;
}

static void take_sideband(struct reading *r, const struct record *record)
{
	if (record->type != RECORD_GAP)
		count_records(r, record->type, 1);
	r->malformed += !tasks_apply(r->tasks, record);
	uint64_t lost = loss_counter_take(&r->losses, record);
	if (lost)
		vector_push(&r->profile->losses,
			    (struct loss_row){ r->trace_id,
					       record->time ? record_sample_id(record).cpu : NO_ID,
					       record->time, lost });
	if (r->spells)
		spells_take_record(r->spells, record);
	vector_for_each(observer, &r->observers)
		if ((*observer)->record)
			(*observer)->record(*observer, record);
}

static bool should_go_on(const struct reading *r)
{
	if (r->config->progress)
		r->config->progress("reading",
				    r->ahead.state ? r->ahead.bytes_read : r->trace->bytes_read,
				    r->trace->bytes_total);
	vector_for_each(observer, &r->observers)
		if ((*observer)->failed && (*observer)->failed(*observer))
			return false;
	return true;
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
	if (likely(soon && soon->is_whole_sample))
		stacks_prefetch(r->stacks, soon->stack_key, record_cpumode(&soon->record));
	return read_ahead_next(&r->ahead);
}

bool reading_step(struct reading *r)
{
	struct decoded_record *d;
	if (unlikely(r->profile->stacks.count > r->most_stack_nodes || !(d = next_record(r))))
		return false;
	r->time = d->record.time ?: r->time;
	if (d->record.type == RECORD_SAMPLE)
		take_sample(r, d);
	else
		take_sideband(r, &d->record);
	return true;
}

static void end_records(struct reading *r)
{
	read_ahead_deinit(&r->ahead);
	if (r->profile->stacks.count > r->most_stack_nodes)
		trace_note_damage(
			r->trace,
			"its stacks pass the limit of %d nodes for each byte of the file, so later records were not read",
			STACK_NODES_PER_BYTE);
	if (r->spells)
		spells_cut(r->spells, r->time);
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

struct reading *reading_start(struct profile *profile, struct trace *trace,
			      const struct reading_config *config)
{
	struct reading *r = NEW(struct reading);
	const struct profile_options *options = config->options;
	enum source_detail detail = !config->without_lines ? DETAIL_LINES
				    : options->no_inline   ? DETAIL_FUNCTIONS
							   : DETAIL_INLINES;
	*r = (struct reading){
		.profile = profile,
		.trace = trace,
		.totaller.profile = profile,
		.config = config,
		.selection = &options->selection,
		.takes_all = selection_takes_all_samples(&options->selection),
		.first_event_id = profile->events.count,
		.first_map = profile->tasks.maps.count,
		.most_stack_nodes = profile->stacks.count + STACK_NODES_GRACE +
				    STACK_NODES_PER_BYTE * trace->bytes_total,
		.binaries = binary_set_create(&trace->info, &options->search),
		.unwinder = unwinder_create(&trace->info),
		.frames = { profile,
			    symbolizer_create(&trace->info, &trace->names, &options->search,
					      detail),
			    options->no_inline },
	};
	r->trace_id = profile_add_trace(profile, trace, r->selection);
	r->tasks = tasks_create(r->binaries, &profile->tasks, r->trace_id);
	r->stacks = stacks_create(&r->frames, r->tasks, config->naming);
	selection_narrow(r->selection, trace);
	r->spells = spells_create(r, trace, r->selection);
	for (size_t i = 0; i < config->observer_count; i++) {
		struct observer *observer = config->observers[i];
		if (!observer->begin || observer->begin(observer, r, trace))
			vector_push(&r->observers, observer);
	}
	return r;
}

void reading_finish(struct reading *r)
{
	end_records(r);
	vector_for_each(observer, &r->observers)
		if ((*observer)->end)
			(*observer)->end(*observer);

	// Rows that refer to the trace's binaries are completed while those are still there.
	struct profile *profile = r->profile;
	totaller_finish(&r->totaller);
	stacks_name(r->stacks, r->config->progress);
	stack_ends_finish(&r->ends, profile, r->trace_id);
	for (size_t id = r->first_map; id < profile->tasks.maps.count; id++) {
		struct map_row *map = &profile->tasks.maps.items[id];
		map->dso_id = frame_maker_dso(&r->frames, TAKE(map->mapping.binary));
	}
	AUTO_FREE char *damage = trace_describe_damage(r->trace);
	profile->traces.items[r->trace_id].origin = r->trace->first_sample_time;
	profile->traces.items[r->trace_id].damage = profile_text(profile, damage);

	spells_destroy(r->spells);
	stacks_destroy(r->stacks);
	frame_maker_finish(&r->frames);
	symbolizer_destroy(r->frames.symbolizer);
	unwinder_destroy(r->unwinder);
	tasks_destroy(r->tasks);
	binary_set_destroy(r->binaries);
	vector_deinit(&r->observers);
	hash_map_deinit(&r->record_count_ids);
	counter_changes_deinit(&r->counters);
	free(r);
}

void profile_read(struct profile *profile, struct trace *trace, const struct reading_config *config)
{
	struct reading *r = reading_start(profile, trace, config);
	if (read_ahead_pays(trace))
		read_ahead_init(&r->ahead, trace, thread_cpu_count() > 1 + config->busy_threads);
	for (uint32_t count = 1; reading_step(r); count++)
		if (unlikely(count % RECORDS_BETWEEN_CHECKS == 0) && !should_go_on(r))
			break;
	reading_finish(r);
}
