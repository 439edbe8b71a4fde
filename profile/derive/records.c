/* The rows of the side-band records that have a table of their own. */
#include "kernel/record_fields.h"
#include "profile/derive/deriver.h"

struct record_rows {
	struct deriver deriver;
	const struct record *record; // that is being decoded
};

static struct value field_value(struct derivation *d, const struct record_field *field)
{
	struct value value = field->value;
	if (value.kind == VALUE_TEXT)
		return value_text(profile_text(d->profile, value.bytes));
	if (value.kind == VALUE_INTEGER && field->style == STYLE_EVENT)
		return value_int(
			derivation_event_id(d, d->trace->info.events.all.items[value.integer]));
	return value;
}

static void add_entry(void *context, const struct record_entry *entry)
{
	struct record_rows *rows = context;
	struct derivation *d = rows->deriver.derivation;
	// This may add a thread, so it is done for unwanted tables too: ids must not depend on the
	// query.
	const struct thread *thread = tasks_thread(d->tasks, entry->pid, entry->tid);
	if (entry->table == TABLE_COUNT || !d->wants(d, entry->table))
		return;
	struct value row[RECORD_LEADING_COLUMNS + ARRAY_SIZE(entry->fields)] = {
		value_int(d->trace_id),
		value_nonzero(rows->record->time),
		value_not_negative(entry->cpu),
		value_nonzero(thread ? thread->id : 0),
	};
	assert(RECORD_LEADING_COLUMNS + entry->field_count ==
	       schema_tables[entry->table].column_count);
	for (size_t i = 0; i < entry->field_count; i++)
		row[RECORD_LEADING_COLUMNS + i] = field_value(d, &entry->fields[i]);
	if (d->add_row(d, entry->table, row))
		derivation_need(d, d->record_number);
}

static void take_record(struct deriver *deriver, const struct record *record)
{
	struct record_rows *rows = (struct record_rows *)deriver;
	rows->record = record;
	bool is_claimed = record->type == RECORD_READ && record->event &&
			  deriver->derivation->claims[record->event->index].derived_id;
	if (record_fields_table(record->type) != TABLE_COUNT && !is_claimed)
		record_fields_decode(record, &deriver->derivation->trace->info.events, add_entry,
				     rows);
}

static void destroy(struct deriver *deriver)
{
	free(deriver);
}

struct deriver *record_rows_create(struct derivation *d)
{
	struct record_rows *rows = NEW(struct record_rows);
	rows->deriver = (struct deriver){ d, .record = take_record, .destroy = destroy };
	return &rows->deriver;
}
