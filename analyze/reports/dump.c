/**
 * @file
 * xrep dump: each record of a trace with its decoded fields.
 *
 * It shows what is in the file, so it unwinds and names nothing. The fields come from the code that
 * makes the side tables, under the names of their columns.
 */
#include <inttypes.h>

#include "analyze/reports/dump_database.h"
#include "base/text.h"
#include "format/input_list.h"
#include "format/open.h"
#include "format/tracepoint_values.h"
#include "kernel/record_fields.h"
#include "profile/select/reading.h"
#include "profile/tables/sample_extra_rows.h"
#include "schemas/value_text.h"

enum {
	MAX_SHOWN_BYTES = 64
};

struct dump {
	struct row_sink sink; // prints the rows of a sample's side tables
	struct dumped_table {
		struct row_table handle;
		const struct table *table;
		struct dump *dump;
	} tables[TABLE_COUNT];
	struct row_producer *extras;

	struct buffer *out;
	const struct trace *trace;
	struct reading *reading;
	struct record record;
	size_t entries; // of that record, that were decoded
	bool shown;	// whether it has its first line
	struct buffer scratch;
	struct value values[MAX_TRACEPOINT_FIELDS];
};

static void add_field(struct dump *d, const char *name, struct value value, bool hex)
{
	if (value.kind == VALUE_NULL)
		return;
	buffer_add_byte(d->out, ' ');
	text_add_printable(d->out, name);
	buffer_add_byte(d->out, '=');
	if (value.kind == VALUE_TEXT) {
		const char *quote = !value.size || strchr(value.bytes, ' ') ? "\"" : "";
		buffer_add_text(d->out, quote);
		text_add_printable(d->out, value.bytes);
		buffer_add_text(d->out, quote);
	} else if (value.kind == VALUE_BLOB && value.size > MAX_SHOWN_BYTES) {
		buffer_add_hex_bytes(d->out, value.bytes, MAX_SHOWN_BYTES);
		buffer_printf(d->out, "...(%" PRIu32 " bytes)", value.size);
	} else {
		value_add_text(d->out, value, hex);
	}
}

static void start_part(struct dump *d, const char *name)
{
	buffer_add_text(d->out, "\n    ");
	buffer_add_text(d->out, name);
	buffer_add_byte(d->out, ':');
}

static void start_record(struct dump *d, int32_t pid, int32_t tid, int32_t cpu)
{
	const struct record *record = &d->record;
	d->shown = true;
	dump_add_time(d->out, record->time);
	buffer_add_text(d->out, record_type_name(record->type) ?: "UNKNOWN");
	add_field(d, "cpu", value_not_negative(cpu), false);
	add_field(d, "pid", value_not_negative(pid), false);
	add_field(d, "tid", value_not_negative(tid), false);
}

static void add_entry_fields(struct dump *d, const struct record_entry *entry)
{
	for (size_t i = 0; i < entry->field_count; i++) {
		struct record_field field = entry->fields[i];
		if (field.style == STYLE_EVENT && field.value.kind == VALUE_INTEGER)
			field.value = value_text(
				d->trace->info.events.all.items[field.value.integer]->name);
		add_field(d, field.name, field.value, field.style == STYLE_HEX);
	}
}

static bool is_selected(struct dump *d, int32_t pid, int32_t tid, int32_t cpu)
{
	struct derivation *derivation = reading_derivation(d->reading);
	const struct thread *thread = tasks_thread(derivation->tasks, pid, tid);
	return selector_takes(reading_selector(d->reading),
			      &(struct occurrence){ derivation->trace_id, 0,
						    thread ? thread->id : 0,
						    thread ? thread->comm_id : 0, cpu,
						    d->record.time, d->record.time });
}

/** A sample also counts towards the event that is derived from it, and those of its group. */
static bool is_event_selected(struct dump *d, const struct event *event)
{
	const struct derivation *derivation = reading_derivation(d->reading);
	const struct event_row *rows = derivation->profile->events.items;
	if (event_samples(event, PERF_SAMPLE_READ))
		vector_for_each(member, &d->trace->info.events.all)
			if ((*member)->leader == event &&
			    rows[derivation_event_id(derivation, *member)].selected)
				return true;
	return rows[derivation_event_id(derivation, event)].selected ||
	       rows[derivation->claims[event->index].derived_id].selected;
}

static void add_entry(void *context, const struct record_entry *entry)
{
	struct dump *d = context;
	if (!d->entries++) {
		if (is_selected(d, entry->pid, entry->tid, entry->cpu))
			start_record(d, entry->pid, entry->tid, entry->cpu);
	} else if (d->shown) {
		start_part(d, "and");
	}
	if (d->shown)
		add_entry_fields(d, entry);
}

static void add_counter(void *context, const struct record_entry *entry)
{
	start_part(context, schema_tables[entry->table].name);
	add_entry_fields(context, entry);
}

static void add_row(struct row_table *handle, const struct value *values)
{
	const struct dumped_table *to = (struct dumped_table *)handle;
	start_part(to->dump, to->table->name);
	for (uint32_t i = 0; i < handle->column_count; i++)
		add_field(to->dump, to->table->columns[i].name, values[i],
			  to->table->columns[i].hex);
}

static struct row_table *open_table(struct row_sink *sink, const struct table *table)
{
	struct dump *d = (struct dump *)sink;
	struct dumped_table *to = &d->tables[table - schema_tables];
	*to = (struct dumped_table){ { add_row, table->column_count }, table, d };
	return &to->handle;
}

static const char *mode_name(unsigned cpumode)
{
	static const char *const names[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		NULL, "kernel", "user", "hypervisor", "guest-kernel", "guest-user"
	};
	return names[cpumode];
}

static void add_chain(struct dump *d, struct span chain)
{
	start_part(d, "chain");
	for (struct cursor c = cursor_of(chain.data, chain.size, d->record.big_endian); c.left;) {
		uint64_t word = cursor_u64(&c);
		buffer_add_byte(d->out, ' ');
		if (word == CONTEXT_USER_DEFERRED)
			buffer_add_text(d->out, "deferred");
		else if (chain_word_is_marker(word))
			buffer_add_text(d->out, mode_name(chain_marker_cpumode(word)));
		else
			value_add_text(d->out, value_int(word), true);
	}
	if (d->record.chain_end)
		add_field(d, "end", value_text(chain_end_name(d->record.chain_end)), false);
}

static void add_raw(struct dump *d, struct span raw)
{
	const struct tracepoint *tp = tracepoints_find(&d->trace->tracepoints, d->record.event);
	start_part(d, "raw");
	if (!tp) {
		add_field(d, "bytes", value_blob(raw), false);
		return;
	}
	tracepoint_values(tp, raw, &d->scratch, d->values);
	for (uint32_t i = 0; i < tp->field_count; i++)
		add_field(d, tp->fields[i].name, d->values[i], tp->fields[i].is_pointer);
}

static void add_sample(struct dump *d, const struct sample_fields *fields)
{
	const struct record *record = &d->record;
	const struct event *event = record->event;
	start_record(d, fields->pid, fields->tid, fields->cpu);
	add_field(d, "event", value_text(event->name), false);
	add_field(d, "mode", value_text(mode_name(record_cpumode(record))), false);
	add_field(d, "ip", value_int_if(event_samples(event, PERF_SAMPLE_IP), fields->ip), true);
	add_field(d, "exact", value_nonzero(!!(record->misc & PERF_RECORD_MISC_EXACT_IP)), false);
	add_field(d, "period", value_int(fields->period), false);
	add_field(d, "id", value_nonzero(fields->id), false);
	if (fields->read.size)
		record_fields_decode_counters(record, &d->trace->info.events, fields->read,
					      add_counter, d);
	struct span chain = sample_best_chain(record, fields);
	if (chain.size)
		add_chain(d, chain);
	if (event_samples(event, PERF_SAMPLE_RAW))
		add_raw(d, fields->extras.raw);
	d->extras->observer.sample(&d->extras->observer,
				   &(struct sample){ .record = record, .fields = fields });
}

static void add_record(struct dump *d)
{
	struct sample_fields fields;
	d->entries = 0;
	d->shown = false;
	if (record_type_is_gap(d->record.type)) {
		buffer_add_text(d->out, "- records are missing here");
		d->shown = true;
	} else if (d->record.type == RECORD_SAMPLE && sample_decode(&d->record, &fields)) {
		if (is_event_selected(d, d->record.event) &&
		    is_selected(d, fields.pid, fields.tid, fields.cpu))
			add_sample(d, &fields);
	} else {
		record_fields_decode(&d->record, &d->trace->info.events, add_entry, d);
		if (!d->entries) // its list is empty
			add_entry(d, &(struct record_entry){
					     .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID });
	}
	if (d->shown)
		buffer_add_byte(d->out, '\n');
}

/** Shows at most `limit` records, or all for 0. */
static struct error *dump_trace(struct trace *trace, const struct profile_options *options,
				uint32_t limit, struct stream *stream)
{
	struct dump d = { { .open = open_table }, .out = &stream->buffer, .trace = trace };
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	struct reading_config config = { options, NAME_NOTHING, .without_stacks = true,
					 .as_stored = true };
	d.reading = reading_start(&profile, trace, &config);
	struct error *err = selection_check(&options->selection, &profile);
	d.extras = sample_extra_rows_create(&d.sink);
	sample_extra_rows_describe(d.extras, &trace->info);
	const struct decoded_record *next;
	for (uint64_t left = limit ?: UINT64_MAX;
	     left && !err && !stream_failed(stream) && (next = reading_step(d.reading));
	     left -= d.shown) {
		d.record = next->record;
		add_record(&d);
		stream_drain(stream);
	}
	d.extras->destroy(d.extras);
	reading_finish(d.reading);
	buffer_deinit(&d.scratch);
	return err;
}

static struct error *dump_input(struct analysis *analysis, const struct listed_input *listed,
				bool with_title)
{
	CLEANUP(input_deinit) struct input input = { 0 };
	TRY(input_open_listed(&input, listed));
	if (with_title)
		output_title(&analysis->output, "%s", input.name);
	// A database is opened again by its name, which a pipe would not survive.
	if (input.kind == INPUT_DATABASE && S_ISREG(input.status.st_mode))
		return dump_database(analysis, (char *)listed->name);
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	TRY(trace_from_input(&input, &trace));
	const struct host_filter *filter = &analysis->options.profile.selection.traces;
	if (!host_filter_takes_trace(filter, trace))
		return with_title ? NULL : host_filter_error(filter);
	TRY(dump_trace(trace, &analysis->options.profile, analysis->options.limit,
		       &analysis->output.stream));
	AUTO_FREE char *damage = trace_describe_damage(trace);
	if (damage)
		notes_add_damage(&analysis->notes, trace->input.name, damage);
	return NULL;
}

static struct error *run(struct analysis *analysis, UNUSED const char *sql)
{
	if (analysis->output.format != OUTPUT_TABLE)
		return error_hint(error_new(ERR_USAGE, "dump has only its own format"),
				  "'xconv TRACE -o NAME.json' gives the same fields as JSON");
	CLEANUP(input_list_deinit) struct input_list list = { 0 };
	TRY(input_list_init(&list, analysis->inputs.items, analysis->inputs.count));
	vector_for_each(listed, &list.all)
		TRY(dump_input(analysis, listed, list.all.count > 1));
	return NULL;
}

const struct report dump_report = {
	.name = "dump",
	.summary = "each record of a trace, with its decoded fields",
	.examples = "  xrep dump -n 20               the first records of trace.xtr\n"
		    "  xrep dump --tid 42 perf.data  those of one thread\n",
	.run = run,
};
