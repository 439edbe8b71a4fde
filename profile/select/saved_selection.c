#include "profile/select/saved_selection.h"

#include "format/open.h"
#include "format/questions.h"
#include "kernel/counter_changes.h"
#include "kernel/record_builder.h"
#include "kernel/record_fields.h"
#include "profile/select/snapshot.h"

enum {
	RECORDS_BETWEEN_CHECKS = 1 << 14,
	MISC_AT = 4,
	// In a COMM and in a FORK.
	NAME_AT = RECORD_HEADER_SIZE + 8,
	PARENT_TID_AT = RECORD_HEADER_SIZE + 12,
};

struct saved_selection {
	struct trace *source; // the given trace if all is taken, or else a second look at it
	const struct event_list *events;
	bool takes_all;
	id_set needed; // by record number
	struct snapshot snapshot;

	// A reader takes a counter's change from the sample before, so the counters in the copy
	// count only what is selected.
	struct observer recounter;
	struct derivation *derivation; // during the first reading
	struct counter_changes counters;
	uint64_t recounted_number; // of the last record that was
	VECTOR(uint64_t) counts;   // of all such records, end to end

	uint64_t record_number, time; // of the last that was read
	size_t next_edit, made_up_at, next_count;
	struct buffer edited;
};

static void recount(struct observer *observer, const struct sample *sample)
{
	struct saved_selection *s = CONTAINER_OF(observer, struct saved_selection, recounter);
	if (!sample->counter)
		return;
	// A record is offered once for each of its counters, and each time adds that one's change.
	bool is_first = s->recounted_number != s->derivation->record_number;
	s->recounted_number = s->derivation->record_number;
	s->next_count = is_first ? s->counts.count : s->next_count;
	size_t at = s->next_count;
	struct counter_walk walk =
		counter_walk_start(s->events, sample->record, sample->fields, sample->thread_id);
	while (counter_walk_next(&walk, &s->counters)) {
		walk.state->kept += walk.event == sample->event ? sample->period : 0;
		*vector_at(&s->counts, at++) = walk.state->kept;
	}
}

/** Those that are about the machine or the recording as a whole. */
static bool is_always_needed(const struct record *record)
{
	if (record->type == RECORD_SAMPLE)
		return false;
	return record_type_is_gap(record->type) ||
	       record_fields_table(record->type) == TABLE_COUNT || record_is_pause(record);
}

/** The list of build ids would tell of programs that are left out. */
static void forget_unmapped_builds(const struct profile *profile, struct trace_info *info)
{
	CLEANUP(string_pool_deinit) struct string_pool paths = { 0 };
	for (size_t id = 1; id < profile->dsos.count; id++)
		string_pool_add(&paths, profile->dsos.items[id].path);
	size_t count = 0;
	vector_for_each(listed, &info->build_ids)
		if (listed->cpumode != PERF_RECORD_MISC_USER ||
		    string_pool_find(&paths, listed->path))
			info->build_ids.items[count++] = *listed;
	info->build_ids.count = count;
}

static struct error *find_needed(struct saved_selection *s, struct trace *trace,
				 const struct profile_options *options, progress_fn *progress)
{
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	struct observer *const observers[] = { &s->snapshot.observer, &s->recounter };
	struct reading_config config = { options,
					 NAME_NOTHING,
					 { observers, ARRAY_SIZE(observers) },
					 .without_stacks = true,
					 .needed = &s->needed };
	struct reading *reading = reading_start(&profile, trace, &config);
	s->derivation = reading_derivation(reading);
	struct error *err = selection_check(&options->selection, &profile);
	for (const struct decoded_record *d; !err && (d = reading_step(reading));) {
		if (!snapshot_take(&s->snapshot, &d->record) && is_always_needed(&d->record))
			id_set_add(&s->needed, s->derivation->record_number);
		if (progress && s->derivation->record_number % RECORDS_BETWEEN_CHECKS == 0)
			progress("selecting", trace->bytes_read, trace->bytes_total);
	}
	derivers_store(reading_derivers(reading), &trace->info);
	reading_finish(reading);
	if (!err && s->snapshot.is_too_large)
		err = error_hint(
			error_new(ERR_UNSUPPORTED,
				  "the selected processes inherited too many mappings to save"),
			"select fewer of them, or their parent too");
	selection_store(&options->selection, &profile.traces.items[1], &trace->info);
	forget_unmapped_builds(&profile, &trace->info);
	s->next_count = 0;
	return err;
}

struct error *saved_selection_create(struct trace *trace, const struct profile_options *options,
				     progress_fn *progress, struct saved_selection **saved)
{
	if (!host_filter_takes_trace(&options->selection.traces, trace))
		return host_filter_error(&options->selection.traces);
	CLEANUP(saved_selection_destroy_at) struct saved_selection *s = NEW(struct saved_selection);
	s->events = &trace->info.events;
	s->takes_all = selection_takes_everything(&options->selection);
	s->recounter.sample = recount;
	snapshot_init(&s->snapshot);
	if (s->takes_all)
		s->source = trace;
	else
		TRY(find_needed(s, trace, options, progress) ?: trace_reopen(trace, &s->source));
	*saved = TAKE(s);
	return NULL;
}

void saved_selection_destroy(struct saved_selection *s)
{
	if (!s)
		return;
	if (!s->takes_all)
		trace_destroy(s->source);
	vector_deinit(&s->needed);
	snapshot_deinit(&s->snapshot);
	counter_changes_deinit(&s->counters);
	vector_deinit(&s->counts);
	buffer_deinit(&s->edited);
	free(s);
}

static uint8_t *edit(struct saved_selection *s, struct record *record)
{
	if (record->bytes == s->edited.data)
		return s->edited.data;
	s->edited.size = 0;
	buffer_add(&s->edited, record->bytes, record->size);
	record->bytes = s->edited.data;
	return s->edited.data;
}

static void store_counts(struct saved_selection *s, struct record *record)
{
	struct sample_fields fields;
	uint8_t *bytes = edit(s, record);
	if (!sample_decode(record, &fields))
		return;
	struct counter_walk walk = counter_walk_start(s->events, record, &fields, 0);
	while (s->next_count < s->counts.count && counter_walk_next(&walk, &s->counters))
		store_u64(bytes + (walk.value_at - bytes), s->counts.items[s->next_count++],
			  record->big_endian);
}

/** Returns whether the next edit is of the present record and of that kind, and then passes it. */
static bool takes_edit(struct saved_selection *s, unsigned kind)
{
	if (s->next_edit == s->snapshot.edits.count)
		return false;
	const struct record_edit *next = &s->snapshot.edits.items[s->next_edit];
	bool is_due = next->record_number == s->record_number && next->kind == kind;
	s->next_edit += is_due;
	return is_due;
}

static void apply_edits(struct saved_selection *s, struct record *record)
{
	struct comm_record comm;
	struct task_record task;
	if (takes_edit(s, EDIT_BLANK_NAME) && record_decode_comm(record, &comm)) {
		size_t size = record_body(record).left - 8;
		memset(edit(s, record) + NAME_AT, 0, size);
	} else if (takes_edit(s, EDIT_REPARENT) && record_decode_task(record, &task)) {
		store_u32(edit(s, record) + PARENT_TID_AT, task.parent_pid, record->big_endian);
	} else if (record->type == RECORD_SAMPLE && record->event &&
		   event_samples(record->event, PERF_SAMPLE_READ)) {
		store_counts(s, record);
	}
	if (takes_edit(s, EDIT_DETACH)) {
		record->misc |= MISC_FORK_DETACHED;
		store_u16(edit(s, record) + MISC_AT, record->misc, record->big_endian);
	}
}

static bool next_selected(struct saved_selection *s, struct record *record)
{
	if (takes_edit(s, EDIT_APPEND)) {
		const uint8_t *bytes = s->snapshot.made_up.data + s->made_up_at;
		record_parse(s->events, bytes, load_u16(bytes + 6, s->events->big_endian), record);
		s->made_up_at += record->size;
		return true;
	}
	while (trace_next(s->source, record)) {
		if (!id_set_has(&s->needed, ++s->record_number))
			continue;
		if (record->event)
			record->event = s->events->all.items[record->event->index];
		apply_edits(s, record);
		return true;
	}
	return false;
}

bool saved_selection_pause(struct saved_selection *s, struct record *record)
{
	if (!s->time)
		return false;
	s->edited.size = 0;
	record_build_pause(&(struct record_builder){ &s->edited, s->events, s->time });
	record_parse(s->events, s->edited.data, s->edited.size, record);
	return record_is_pause(record);
}

bool saved_selection_next(struct saved_selection *s, struct record *record)
{
	while (s->takes_all ? trace_next(s->source, record) : next_selected(s, record)) {
		s->time = MAX(s->time, record->time);
		if (likely(record->type != RECORD_SAMPLE_GAP) || saved_selection_pause(s, record))
			return true;
	}
	return false;
}

uint64_t saved_selection_bytes_read(const struct saved_selection *s)
{
	return s->source->bytes_read;
}
