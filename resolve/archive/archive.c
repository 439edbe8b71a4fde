#include "resolve/archive/archive.h"

#include <assert.h>

#include "format/questions.h"
#include "kernel/losses.h"
#include "resolve/archive/carried_records.h"
#include "resolve/archive/held_records.h"
#include "resolve/archive/live_maps.h"
#include "resolve/archive/member_mappings.h"
#include "resolve/archive/moved_text.h"
#include "resolve/archive/sample_counter.h"
#include "resolve/binaries/expiry.h"
#include "resolve/runtimes/runtimes.h"
#include "resolve/tasks/chain_steps.h"
#include "resolve/tasks/task_snapshot.h"
#include "resolve/unwind/sample_unwinding.h"

enum {
	BRANCH_SIZE = 24,
	MOST_HELD_BYTES = 64 << 20, // beyond which joins are judged early
};

#define USER_STATE (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

struct archive {
	struct archive_config config;
	struct event_list stored_events; // as the given ones, less what is rewritten
	struct tasks *tasks;
	const struct address_space *kernel;
	struct unwinder *unwinder;
	struct stack_joiner *joiner; // or NULL
	struct runtimes *runtimes;   // likewise
	struct live_maps live_maps;  // with a live clock
	bool noted_shortage;
	struct held_records held;
	struct symbolizer *symbolizer;
	struct archive_file *file;
	struct carried_records *carried; // if it rotates
	struct archive_totals totals;
	struct hash_map in_exec; // for totals.detached
	struct sample_counter samples;
	struct loss_counter losses;
	uint64_t time; // the latest of any record

	chain_steps steps;	 // scratch
	struct buffer rewritten; // scratch
};

static bool is_rewritten(const struct archive *a, const struct event *event)
{
	return event_copies_stacks(event) &&
	       (!a->config.keep_stacks || event_follows_frame_pointers(event));
}

static void add_stored_event(struct archive *a, const struct event *given)
{
	struct event_list *list = &a->stored_events;
	AUTO_FREE uint8_t *raw = mem_copy(given->raw_attr.data, given->raw_attr.size);
	if (is_rewritten(a, given)) {
		struct attr attr = given->attr;
		attr.sample_type =
			(attr.sample_type & ~(uint64_t)USER_STATE) | PERF_SAMPLE_CALLCHAIN;
		attr.flags &= ~(ATTR_EXCLUDE_CALLCHAIN_USER | ATTR_DEFER_CALLCHAIN);
		attr.sample_regs_user = attr.sample_stack_user = 0;
		// A perf.data copy tells cut chains by their length, and ours may be longer.
		if (!event_follows_frame_pointers(given))
			attr.sample_max_stack = MAX_CHAIN_WORDS;
		attr_encode(&attr, list->big_endian, raw, given->raw_attr.size);
	}
	struct event *event;
	UNUSED struct error *err =
		event_list_add(list, (struct span){ raw, given->raw_attr.size }, &event);
	assert(!err); // the given list took it
	event->name = given->name;
	event->unit = given->unit;
	event->scale = given->scale;
	event->group_name = given->group_name;
	vector_for_each(id, &given->ids)
		event_list_add_id(list, event, *id);
}

static void describe_stored_events(struct archive *a)
{
	const struct event_list *given = &a->config.info->events;
	struct event_list *list = &a->stored_events;
	list->big_endian = given->big_endian;
	vector_for_each(event, &given->all)
		add_stored_event(a, *event);
	vector_for_each(event, &given->all)
		if ((*event)->leader)
			event_join_group(list->all.items[(*event)->index],
					 list->all.items[(*event)->leader->index]);
}

static struct archive_file *create_file(struct archive *a, struct xtr_writer_config config,
					uint64_t start_time)
{
	struct trace_info stored = *a->config.info;
	stored.events = a->stored_events;
	stored.wall_ns += start_time - stored.clock_ns;
	stored.clock_ns = start_time;
	AUTO_VECTOR(struct trace_property) properties = { 0 };
	vector_for_each(property, &stored.properties)
		vector_push(&properties, *property);
	if (a->file)
		vector_push(&properties, (struct trace_property){ PROPERTY_CONTINUES, "" });
	stored.properties.items = properties.items;
	stored.properties.count = properties.count;
	config.info = &stored;
	return archive_file_create(&config, a->symbolizer, a->file ? start_time : NO_TIME);
}

struct archive *archive_create(const struct archive_config *config)
{
	struct archive *a = NEW(struct archive);
	a->config = *config;
	sample_counter_init(&a->samples, config->info);
	a->tasks = tasks_create(config->binaries, NULL, 0);
	a->kernel = tasks_kernel(a->tasks);
	a->unwinder = unwinder_create(config->info);
	if (config->live_clock) {
		a->joiner = stack_joiner_create(a->unwinder, *config->live_clock);
		a->live_maps = (struct live_maps){ a->tasks, *config->live_clock };
	}
	a->symbolizer =
		symbolizer_create(config->info, config->stored, config->search, DETAIL_LINES);
	if (config->with_runtimes)
		a->runtimes = runtimes_create(a->symbolizer, a->unwinder, *config->live_clock,
					      config->note);

	describe_stored_events(a);
	a->file = create_file(
		a, (struct xtr_writer_config){ config->fd, config->name, .sink = config->sink },
		config->info->clock_ns);
	if (config->rotates)
		a->carried = carried_records_create(config->info, &a->stored_events);
	return a;
}

void archive_destroy(struct archive *a)
{
	if (!a)
		return;
	archive_file_destroy(a->file);
	carried_records_destroy(a->carried);
	runtimes_destroy(a->runtimes);
	symbolizer_destroy(a->symbolizer);
	held_records_deinit(&a->held);
	stack_joiner_destroy(a->joiner);
	unwinder_destroy(a->unwinder);
	live_maps_deinit(&a->live_maps);
	tasks_destroy(a->tasks);
	hash_map_deinit(&a->in_exec);
	sample_counter_deinit(&a->samples);
	event_list_deinit(&a->stored_events);
	vector_deinit(&a->steps);
	buffer_deinit(&a->rewritten);
	free(a);
}

static uint64_t maps_state(const struct archive *a, const struct process *process)
{
	return ((process ? process->space.version : 0) + (a->kernel->version << 32)) << 4 | 8;
}

static void note_hits(struct archive *a, const struct process *process)
{
	uint64_t maps = maps_state(a, process);
	vector_for_each(step, &a->steps) {
		uint64_t state = maps | step->cpumode;
		__auto_type recent =
			&a->file->recent[hash_top_bits(step->address + state, RECENT_BITS)];
		if (likely(recent->address == step->address && recent->maps == state))
			continue;
		recent->address = step->address;
		recent->maps = state;
		struct code_address code = chain_step_locate(a->tasks, process, step);
		if (code.binary)
			hit_names_add(a->file->names, code.binary, code.address);
		if (unlikely(code.is_inherited))
			hit_names_add_inherited(a->file->names, code.binary, code.address);
	}
}

static void note_branches(struct archive *a, const struct process *process, struct span branches,
			  bool big_endian)
{
	a->steps.count = 0;
	for (size_t at = 0; at < branches.size; at += BRANCH_SIZE)
		for (size_t end = 0; end <= 8; end += 8)
			vector_push(&a->steps, (struct chain_step){ load_u64(
						       branches.data + at + end, big_endian) });
	note_hits(a, process);
}

/** A runtime may have changed it. */
static void store_ip(uint8_t *bytes, const struct decoded_record *d)
{
	const struct event *event = d->record.event;
	size_t at = RECORD_HEADER_SIZE + (event_samples(event, PERF_SAMPLE_IDENTIFIER) ? 8 : 0);
	if (event_samples(event, PERF_SAMPLE_IP))
		store_u64(bytes + at, d->fields.ip, d->record.big_endian);
}

/** For a sample that is otherwise kept as it is. Its registers still have the machine's ip. */
static void rewrite_ip(struct archive *a, struct decoded_record *d)
{
	a->rewritten.size = 0;
	buffer_add(&a->rewritten, d->record.bytes, d->record.size);
	store_ip(a->rewritten.data, d);
	d->record.bytes = a->rewritten.data;
	decoded_record_fill(d);
}

/**
 * Replaces the record's own chain, its registers and its stack copy by the chain that was found.
 */
static void rewrite(struct archive *a, struct decoded_record *d)
{
	struct record *record = &d->record;
	const struct sample_fields *fields = &d->fields;
	const uint8_t *start = record->bytes, *end = start + record->size;
	struct span state = fields->extras.user_state;
	const uint8_t *after_chain = fields->chain_field;
	if (event_samples(record->event, PERF_SAMPLE_CALLCHAIN))
		after_chain += 8 + fields->chain.size;

	struct span chain = sample_best_chain(record, fields);
	size_t rest = record->size - state.size - (after_chain - fields->chain_field) + 8;
	size_t room = rest < UINT16_MAX ? (UINT16_MAX - rest) / 8 * 8 : 0;
	if (chain.size > room) {
		chain.size = room;
		record->chain_end = CHAIN_TOO_DEEP;
	}

	struct buffer *out = &a->rewritten;
	out->size = 0;
	buffer_add(out, start, fields->chain_field - start);
	store_ip(out->data, d);
	buffer_add_u64(out, chain.size / 8, record->big_endian);
	buffer_add_span(out, chain);
	buffer_add(out, after_chain, state.data - after_chain);
	buffer_add(out, state.data + state.size, end - state.data - state.size);
	store_u16(out->data + 6, out->size, record->big_endian);
	record->bytes = out->data;
	record->size = out->size;
	record->chain = (struct span){ 0 };
	record->event = a->stored_events.all.items[record->event->index];
	decoded_record_fill(d);
}

/** Writes held records, up to the first join that is not due by `time`. */
static void release_held(struct archive *a, uint64_t time)
{
	for (const struct held_record *next; (next = a->held.first);) {
		if (next->is_proposed && next->record.time + JOIN_DELAY_NS > time &&
		    a->held.size <= MOST_HELD_BYTES)
			return;
		AUTO_FREE struct held_record *first = held_records_take(&a->held);
		AUTO_FREE struct held_record *cut =
			first->is_proposed ? held_records_take(&a->held) : NULL;
		struct decoded_record d;
		d.record = first->record;
		if (cut && stack_joiner_believes(a->joiner, &first->proposal))
			a->totals.truncated -= !chain_is_truncated(d.record.chain_end);
		else if (cut)
			d.record = cut->record;
		decoded_record_fill(&d);
		if (xtr_writer_add(a->file->writer, &d))
			archive_file_flush(a->file, false);
	}
}

/** `proposal` is for the joined form of the sample that comes next, or NULL. */
static bool store_or_hold(struct archive *a, struct decoded_record *d,
			  const struct join_proposal *proposal)
{
	if (d->record.event)
		d->record.event = a->stored_events.all.items[d->record.event->index];
	if (unlikely(a->carried) && !proposal)
		carried_records_take(a->carried, d);
	if (likely(!a->held.first && !proposal))
		return xtr_writer_add(a->file->writer, d);
	held_records_add(&a->held, &d->record, proposal);
	if (!proposal && a->held.size > MOST_HELD_BYTES)
		release_held(a, a->time);
	return false;
}

/** Returns true when it is time to flush. */
static bool store(struct archive *a, struct decoded_record *d)
{
	return store_or_hold(a, d, NULL);
}

/** The same for a sample that has its chain, which is named too. */
static inline bool store_unwound(struct archive *a, struct decoded_record *d,
				 const struct thread *thread, const struct join_proposal *proposal)
{
	struct record *record = &d->record;
	const struct event *event = record->event;
	struct sample_place place = sample_place_of(record, &d->fields, thread);
	if (event_samples(event, PERF_SAMPLE_BRANCH_STACK))
		note_branches(a, place.process, d->fields.extras.branches, record->big_endian);

	// The entry is seldom in the cache, so it is fetched while the sample is stored.
	uint64_t context =
		(maps_state(a, place.process) | place.cpumode) ^ (uint64_t)record->chain_end << 56;
	uint64_t hash = hash_mix(d->stack_key.wide, context);
	uint64_t *recent = &a->file->recent_stacks[hash >> (64 - RECENT_STACK_BITS)];
	PREFETCH(recent);

	if (is_rewritten(a, event)) {
		a->totals.not_unwound += record->chain_end == CHAIN_NO_BINARY ||
					 record->chain_end == CHAIN_UNKNOWN_ARCH;
		rewrite(a, d);
	} else if (unlikely(runtime_of_address(d->fields.ip) < RUNTIME_COUNT)) {
		rewrite_ip(a, d);
	}
	enum chain_end end = chain_end_of(record, place.chain);
	a->totals.truncated += !proposal && chain_is_truncated(end);
	a->totals.shortened += record->chain_end == CHAIN_SHORTENED;
	bool is_full = store_or_hold(a, d, proposal);

	if (!proposal)
		node_bound_add_sample(&a->file->nodes);
	if (unlikely(*recent != hash)) {
		*recent = hash;
		chain_steps_read(&a->steps, &place);
		note_hits(a, place.process);
		node_bound_add_stack(&a->file->nodes, &a->steps, context ^ (uint64_t)end << 48,
				     xtr_writer_size(a->file->writer));
	}
	return is_full;
}

static void propose_join(struct archive *a, struct decoded_record *d, const struct thread *thread)
{
	struct join_proposal proposal;
	struct span chain = stack_joiner_propose(a->joiner, thread, d, &proposal);
	if (!chain.size)
		return;
	struct decoded_record joined = *d;
	joined.record.chain = chain;
	joined.record.chain_end = CHAIN_JOINED;
	decoded_record_set_key(&joined);
	store_unwound(a, &joined, thread, &proposal);
}

/** As store(), for a sample that could be decoded. */
static bool store_sample(struct archive *a, struct decoded_record *d)
{
	const struct record *record = &d->record;
	struct thread *thread = tasks_sampled_thread(a->tasks, d->fields.pid, d->fields.tid,
						     record_cpumode(record));
	if (a->config.ledger)
		cpu_ledger_add_sample(a->config.ledger, record->event, thread, d->fields.period);
	if (a->runtimes)
		runtimes_begin_sample(a->runtimes, thread, d);
	sample_unwind(a->unwinder, thread, d);
	if (a->runtimes && runtimes_add_frames(a->runtimes, thread, d))
		return store_unwound(a, d, thread, NULL);
	if (unlikely(record->chain_end == CHAIN_COPY_ENDED ||
		     record->chain_end == CHAIN_PAGE_ABSENT) &&
	    a->joiner && thread)
		propose_join(a, d, thread);
	return store_unwound(a, d, thread, NULL);
}

/** Returns whether what the ledger makes of the record stands in for it. */
static bool store_cpu_time(struct archive *a, const struct record *record)
{
	struct decoded_record entry;
	if (!a->config.ledger ||
	    !cpu_ledger_enter(a->config.ledger, a->tasks, record, &entry.record))
		return false;
	entry.is_whole_sample = false;
	if (store(a, &entry))
		archive_file_flush(a->file, false);
	return record->type == RECORD_READ;
}

static void add_record(struct archive *a, const struct record *record)
{
	if (unlikely(archive_error(a)) ||
	    (record->type != RECORD_SAMPLE && store_cpu_time(a, record)))
		return;
	struct decoded_record d;
	d.record = *record;
	decoded_record_fill(&d);
	sample_counter_take(&a->samples, &d);
	a->totals.late_records += record->time && record->time < a->time;
	a->time = MAX(a->time, record->time);
	if (record->type != RECORD_SAMPLE) {
		a->totals.gaps += record->type == RECORD_GAP;
		detached_tasks_take(&a->totals.detached, &a->in_exec, a->tasks, record);
		tasks_apply(a->tasks, record);
		a->totals.lost += loss_counter_take(&a->losses, record);
	} else if (unlikely(!d.is_whole_sample) && record->event &&
		   is_rewritten(a, record->event)) {
		return; // it would be kept as it is, and with it a stack copy
	}
	if (d.is_whole_sample ? store_sample(a, &d) : store(a, &d))
		archive_file_flush(a->file, false);
}

static void add_made_record(void *archive, const struct record *record)
{
	add_record(archive, record);
}

static void add_mapping(struct archive *a, const struct record *record)
{
	const struct event_list *events = &a->config.info->events;
	CLEANUP(buffer_deinit) struct buffer moved = { 0 };
	struct record_builder builder = { &moved, events, record->time };
	moved_text_build_records(&builder, a->tasks, record);
	add_record(a, record);
	member_mapping_build_record(&builder, a->tasks, record);
	records_visit(events, buffer_span(&moved), add_made_record, a);
	if (a->config.live_clock)
		live_maps_take(&a->live_maps, record);
}

void archive_add(struct archive *a, const struct record *record)
{
	if (unlikely(record->type == RECORD_MMAP2))
		add_mapping(a, record);
	else
		add_record(a, record);
}

void archive_preview(struct archive *a, const struct record *record)
{
	struct decoded_record d;
	d.record = *record;
	decoded_record_fill(&d);
	const struct thread *thread =
		d.is_whole_sample ? tasks_find_thread(a->tasks, d.fields.tid) : NULL;
	if (!a->runtimes || !thread || !thread->process->jit)
		return;
	runtimes_begin_sample(a->runtimes, thread, &d);
	sample_unwind(a->unwinder, thread, &d);
}

void archive_add_runtime_reading(struct archive *a, const struct runtime_reading *reading)
{
	runtimes_take_reading(a->runtimes, reading);
}

void archive_advance(struct archive *a, uint64_t time)
{
	if (!a->joiner)
		return;
	release_held(a, time);
	stack_joiner_advance(a->joiner, time);
	live_maps_advance(&a->live_maps, time);
}

void archive_flush(struct archive *a)
{
	if (!archive_error(a))
		archive_file_flush(a->file, true);
}

static void forget_binary(void *context, const struct binary *binary)
{
	struct archive *a = context;
	unwinder_forget(a->unwinder, binary);
	symbolizer_forget(a->symbolizer, binary);
}

void archive_sweep(struct archive *a, uint64_t time)
{
	archive_flush(a);
	if (archive_error(a))
		return;
	live_maps_sweep(&a->live_maps, time);
	if (a->runtimes)
		runtimes_forget_ended(a->runtimes, time);
	binary_set_expire(a->config.binaries, time);
	hit_names_release_expired(a->file->names);
	binary_set_forget_expired(a->config.binaries, time, forget_binary, a);
	if (a->config.note && !a->noted_shortage && binary_set_ran_short(a->config.binaries)) {
		a->config.note(
			"too many files are in use to keep them all open: some may get no names "
			"if they are deleted or overwritten");
		a->noted_shortage = true;
	}
}

/** It is in the form in which it is stored, and has been counted if it was to be. */
static void add_to_snapshot(void *context, const struct record *record)
{
	struct archive *a = context;
	struct decoded_record d;
	d.record = *record;
	decoded_record_fill(&d);
	struct archive_totals totals = a->totals;
	if (d.is_whole_sample
		    ? store_unwound(a, &d, tasks_find_thread(a->tasks, d.fields.tid), NULL)
		    : store(a, &d))
		archive_file_flush(a->file, false);
	a->totals = totals;
}

static void add_built(struct archive *a, const struct record_builder *b)
{
	records_visit(b->events, buffer_span(b->out), add_to_snapshot, a);
	b->out->size = 0;
}

/** What it adds is described in format/pieces.h. */
struct archive_file *archive_rotate(struct archive *a, uint64_t time, int fd, const char *name)
{
	AUTO_BUFFER made = { 0 };
	struct record_builder b = { &made, &a->stored_events, time, NO_ID };
	struct carried_records *carried = TAKE(a->carried);
	release_held(a, UINT64_MAX);
	record_build_finish(&b, record_build_start(&b, RECORD_FINISHED_ROUND, 0), NO_ID, NO_ID);
	record_build_pause(&b);
	add_built(a, &b);
	struct archive_file *old = a->file;
	archive_file_flush(old, false);

	a->file = create_file(a, (struct xtr_writer_config){ fd, name }, time);
	b.time = NO_TIME;
	task_snapshot_build(&b, a->tasks);
	add_built(a, &b);
	carried_records_forget_ended(carried, a->tasks);
	carried_records_visit(carried, time, add_to_snapshot, a);
	record_build_finish(&b, record_build_start(&b, RECORD_FINISHED_INIT, 0), NO_ID, NO_ID);
	add_built(a, &b);
	a->carried = carried;
	return old;
}

uint64_t archive_file_size(const struct archive *a)
{
	return xtr_writer_size(a->file->writer);
}

const struct error *archive_error(const struct archive *a)
{
	return xtr_writer_error(a->file->writer);
}

struct error *archive_finish(struct archive *a, const char *damage, struct archive_totals *totals)
{
	archive_advance(a, UINT64_MAX);
	// The samples are safe in the file before the wait for lines begins.
	archive_file_flush(a->file, false);
	struct error *err = archive_file_finish(a->file, damage, a->config.progress,
						a->config.cancellation, &a->totals.cancelled);
	if (!err && a->config.note)
		hit_names_note_errors(a->file->names, a->config.note);
	*totals = a->totals;
	totals->samples = a->samples.count;
	totals->bytes = xtr_writer_size(a->file->writer);
	return err;
}
