#include "convert/conversion.h"

#include <stdio.h>
#include <unistd.h>

#include "format/open.h"
#include "profile/tables/inputs.h"
#include "profile/tables/rows.h"

void conversion_note(struct conversion *c, const char *format, ...)
{
	vector_push(&c->notes, FORMAT_ARGUMENTS(format));
}

void conversion_note_damage(struct conversion *c, const struct trace *trace)
{
	AUTO_FREE char *damage = trace_describe_damage(trace);
	if (damage)
		conversion_note(c, "%s is incomplete: %s", trace->input.name, damage);
	c->damaged |= damage != NULL;
}

/** Stops a reading whose output has failed. */
struct stream_watchdog {
	struct observer observer;
	const struct stream *stream;
};

static bool stream_has_failed(const struct observer *observer)
{
	return stream_failed(((const struct stream_watchdog *)observer)->stream);
}

struct error *conversion_read(struct conversion *c, struct reading_config config)
{
	struct stream_watchdog watchdog = { { .failed = stream_has_failed }, &c->stream };
	AUTO_VECTOR(struct observer *) observers = { 0 };
	for (size_t i = 0; i < config.recipients.observer_count; i++)
		vector_push(&observers, config.recipients.observers[i]);
	vector_push(&observers, &watchdog.observer);
	config.recipients.observers = observers.items;
	config.recipients.observer_count = observers.count;
	config.without_lines |= c->without_lines;
	config.options = &c->options->profile;
	config.progress = c->file.name && isatty(c->file.fd) ? NULL : progress_show;

	vector_for_each(input, &c->inputs)
		TRY(profile_read(&c->profile, input, &config));
	const struct selection *selection = &c->options->profile.selection;
	selection_note_times(selection, &c->profile);
	selection_note_cgroups(selection, &c->profile);
	caveats_list(&c->notes, &c->profile);
	c->damaged |= profile_is_damaged(&c->profile);
	if (c->is_part)
		return NULL;
	if (!c->profile.sample_count && !selection_takes_all_samples(selection))
		conversion_note(c, "no sample matches the selection");
	return selection_check(selection, &c->profile);
}

struct error *conversion_observe(struct conversion *c, enum naming naming,
				 struct observer *observer)
{
	return conversion_read(
		c, (struct reading_config){ .naming = naming,
					    .recipients = { &observer, observer != NULL } });
}

/** Leaves `stack_registers` empty, since registers hold the program's data. */
struct register_filter {
	struct row_sink sink;
	struct row_sink *inner;
};

static struct row_table *open_unless_registers(struct row_sink *sink, const struct table *table)
{
	struct row_sink *inner = ((struct register_filter *)sink)->inner;
	struct row_table *opened = inner->open(inner, table);
	return table == &schema_tables[TABLE_STACK_REGISTERS] ? NULL : opened;
}

static bool inner_has_failed(const struct row_sink *sink)
{
	const struct row_sink *inner = ((const struct register_filter *)sink)->inner;
	return inner->failed(inner);
}

struct error *conversion_fill(struct conversion *c, struct row_sink *sink)
{
	struct register_filter filter = { { open_unless_registers, inner_has_failed }, sink };
	CLEANUP(rows_destroy_at)
	struct rows *rows = rows_create(c->options->keep_stacks ? sink : &filter.sink);
	struct reading_config config = rows_reading_config(rows);
	if (c->has_quick_writer)
		config.busy_threads = 0;
	TRY(conversion_read(c, config));
	rows_finish(rows, &c->profile);
	return NULL;
}

uint32_t conversion_pick_event(struct conversion *c)
{
	struct event_row *events = c->profile.events.items;
	uint32_t picked = 0;
	for (uint32_t id = 1; id < c->profile.events.count; id++)
		if (events[id].selected && events[id].kind != EVENT_HELPER &&
		    (!picked || (!events[picked].samples && events[id].samples)))
			picked = id;
	bool had_choice = false;
	const struct event_row *last = events; // a trace that recorded the event twice counts once
	for (uint32_t id = 1; id < c->profile.events.count; id++) {
		struct event_row *event = &events[id];
		event->selected = picked && event->kind != EVENT_HELPER &&
				  event->first_kind_id >= events[picked].first_kind_id &&
				  event->label == events[picked].label &&
				  (event->trace_id != last->trace_id ||
				   event->first_kind_id == last->first_kind_id);
		if (event->selected)
			last = event;
		had_choice |= event->samples && !event->selected;
	}
	if (had_choice)
		conversion_note(c,
				"this format holds one event, so it has %s; --event picks another",
				events[picked].label);
	return picked;
}

double conversion_mean_period(const struct conversion *c)
{
	struct weight sum = { 0 };
	vector_for_each(event, &c->profile.events)
		if (event->selected)
			weight_add(&sum, (struct weight){ event->samples, event->period });
	return sum.samples ? (double)sum.period / sum.samples : 0;
}

struct error *conversion_open_only_input(struct conversion *c, struct trace **trace)
{
	if (c->inputs.count > 1)
		return error_hint(
			error_new(ERR_USAGE,
				  "this format holds one recording, and there are %zu inputs",
				  c->inputs.count),
			"to merge them, write a database or a format that sums samples");
	return trace_from_input(c->inputs.items, trace);
}

void conversion_deinit(struct conversion *c)
{
	vector_for_each(note, &c->notes)
		free(*note);
	vector_deinit(&c->notes);
	stream_deinit(&c->stream);
	output_file_deinit(&c->file);
	output_folder_deinit(&c->folder);
	vector_for_each(input, &c->inputs)
		input_deinit(input);
	vector_deinit(&c->inputs);
	input_list_deinit(&c->listed);
	profile_deinit(&c->profile);
}

void conversion_print_notes(const struct conversion *c)
{
	vector_for_each(note, &c->notes)
		cli_note("%s", *note);
}
