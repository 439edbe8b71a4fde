#include "profile/derive/records.h"

#include "kernel/record_fields.h"

struct record_rows {
	struct row_producer producer;
	struct row_table *tables[TABLE_COUNT + 1]; // the last, for records without one, stays NULL
	struct reading *reading;
	const struct event_list *events;

	const struct record *record; // that is being decoded
};

/** Fills the columns after the leading ones. False if they name an event that is not selected. */
static bool fill_fields(struct record_rows *rows, const struct record_entry *entry,
			struct value *values)
{
	struct profile *profile = reading_profile(rows->reading);
	for (size_t i = 0; i < entry->field_count; i++) {
		struct value value = entry->fields[i].value;
		if (value.kind == VALUE_TEXT) {
			value = value_text(profile_text(profile, value.bytes));
		} else if (value.kind == VALUE_INTEGER && entry->fields[i].style == STYLE_EVENT) {
			value.integer = reading_event_id(rows->reading,
							 rows->events->all.items[value.integer]);
			if (!profile->events.items[value.integer].selected)
				return false;
		}
		values[i] = value;
	}
	return true;
}

static void add_entry(void *context, const struct record_entry *entry)
{
	struct record_rows *rows = context;
	struct row_table *table = rows->tables[entry->table];
	uint64_t time = rows->record->time;
	// This may add a thread, so it is done for unwanted tables too: ids must not depend on the
	// query.
	const struct thread *thread =
		tasks_thread(reading_tasks(rows->reading), entry->pid, entry->tid);
	if (!table ||
	    (!entry->is_machine_wide && !reading_selects(rows->reading, time, entry->cpu, thread)))
		return;
	struct value values[RECORD_LEADING_COLUMNS + ARRAY_SIZE(entry->fields)] = {
		value_int(reading_trace_id(rows->reading)),
		value_nonzero(time),
		value_not_negative(entry->cpu),
		value_nonzero(thread ? thread->id : 0),
	};
	assert(RECORD_LEADING_COLUMNS + entry->field_count == table->column_count);
	if (fill_fields(rows, entry, values + RECORD_LEADING_COLUMNS))
		table->add(table, values);
}

static void take_record(struct observer *observer, const struct record *record)
{
	struct record_rows *rows = (struct record_rows *)observer;
	rows->record = record;
	if (record_fields_table(record->type) != TABLE_COUNT)
		record_fields_decode(record, rows->events, add_entry, rows);
}

static bool begin(struct observer *observer, struct reading *reading, const struct trace *trace)
{
	struct record_rows *rows = (struct record_rows *)observer;
	rows->reading = reading;
	rows->events = &trace->info.events;
	return true;
}

static void destroy(struct row_producer *producer)
{
	free(producer);
}

struct row_producer *record_rows_create(struct row_sink *sink)
{
	struct record_rows *rows = NEW(struct record_rows);
	for (uint32_t type = 0; type <= RECORD_AUXTRACE; type++) {
		enum table_id id = record_fields_table(type);
		if (id != TABLE_COUNT && !rows->tables[id])
			rows->tables[id] = row_sink_open(sink, id);
	}
	rows->producer = (struct row_producer){ { .begin = begin, .record = take_record },
						.destroy = destroy };
	return &rows->producer;
}
