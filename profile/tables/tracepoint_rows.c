#include "profile/tables/tracepoint_rows.h"

#include "format/tracepoint_values.h"
#include "profile/select/reading.h"
#include "profile/tables/tracepoint_tables.h"

/** Where the raw data of one event goes. */
struct destination {
	const struct tracepoint *tracepoint; // NULL if it stays bytes
	struct row_table *table;	     // NULL if it is not wanted
};

struct tracepoint_rows {
	struct row_producer producer;
	struct row_sink *sink;
	struct row_table *payloads;
	VECTOR(struct destination) destinations; // by event index, for the present trace
	struct hash_map opened;			 // tracepoints that have a table

	struct buffer scratch;
	struct value values[1 + MAX_TRACEPOINT_FIELDS];
};

static struct row_table *open_table(struct tracepoint_rows *rows, const struct tracepoint *tp)
{
	static const char *const sql_types[] = { [FIELD_INTEGER] = "INTEGER",
						 [FIELD_TEXT] = "TEXT",
						 [FIELD_BYTES] = "BLOB",
						 [FIELD_ARRAY] = "TEXT" };
	AUTO_FREE char *name = mem_printf("tp_%s_%s", tp->system, tp->name);
	AUTO_VECTOR(struct column) columns = { 0 };
	vector_push(&columns, tracepoint_table_key);
	for (const struct tracepoint_field *f = tp->fields; f < tp->fields + tp->field_count; f++)
		vector_push(&columns,
			    (struct column){ f->name, sql_types[f->kind],
					     .hex = f->is_pointer && f->kind == FIELD_INTEGER,
					     .is_json = f->kind == FIELD_ARRAY });
	return rows->sink->open(rows->sink, &(struct table){ name, NULL, columns.count,
							     columns.items, .without_id = true });
}

static struct hash_key table_key(const struct tracepoint *tp)
{
	AUTO_BUFFER text = { 0 };
	buffer_printf(&text, "%s\n%s", tp->system, tp->name);
	for (const struct tracepoint_field *f = tp->fields; f < tp->fields + tp->field_count; f++)
		buffer_printf(&text, "\n%s %d", f->name, f->kind);
	return hash_key_of(text.data, text.size);
}

static struct destination destination_of(struct tracepoint_rows *rows, const struct tracepoint *tp)
{
	struct hash_key key = table_key(tp);
	if (rows->opened.count == MAX_TRACEPOINT_TABLES &&
	    !hash_map_get(&rows->opened, key.wide, key.narrow))
		return (struct destination){ NULL, rows->payloads };
	hash_map_set(&rows->opened, key.wide, key.narrow, true);
	return (struct destination){ tp, open_table(rows, tp) };
}

static bool begin(struct observer *observer, struct reading *reading, const struct trace *trace)
{
	struct tracepoint_rows *rows = (struct tracepoint_rows *)observer;
	if (!trace)
		return false;
	const struct claim *claims = reading_derivation(reading)->claims;
	bool wanted = false;
	rows->destinations.count = 0;
	vector_for_each(event, &trace->info.events.all) {
		const struct tracepoint *tp = tracepoints_find(&trace->tracepoints, *event);
		struct destination to = { 0 };
		if (event_samples(*event, PERF_SAMPLE_RAW) && !claims[(*event)->index].derived_id)
			to = tp ? destination_of(rows, tp)
				: (struct destination){ NULL, rows->payloads };
		vector_push(&rows->destinations, to);
		wanted |= to.table != NULL;
	}
	return wanted;
}

/** The kernel gives four zero bytes for an event that has no raw data. */
static bool is_filler(struct span raw)
{
	return raw.size == 4 && !load_u32(raw.data, false);
}

static void take_sample(struct observer *observer, const struct sample *sample)
{
	struct tracepoint_rows *rows = (struct tracepoint_rows *)observer;
	struct span raw = sample_own_raw(sample);
	if (!raw.size)
		return;
	struct destination to = rows->destinations.items[sample->event->index];
	if (!to.table)
		return;
	if (to.tracepoint) {
		rows->values[0] = value_int(sample->id);
		tracepoint_values(to.tracepoint, raw, &rows->scratch, rows->values + 1);
		to.table->add(to.table, rows->values);
	} else if (!is_filler(raw)) {
		ADD_ROW(to.table, value_int(sample->id), value_text("raw"), value_blob(raw));
	}
}

static void destroy(struct row_producer *producer)
{
	struct tracepoint_rows *rows = (struct tracepoint_rows *)producer;
	vector_deinit(&rows->destinations);
	hash_map_deinit(&rows->opened);
	buffer_deinit(&rows->scratch);
	free(rows);
}

struct row_producer *tracepoint_rows_create(struct row_sink *sink)
{
	struct tracepoint_rows *rows = NEW(struct tracepoint_rows);
	rows->producer = (struct row_producer){ { .begin = begin, .sample = take_sample },
						.destroy = destroy };
	rows->sink = sink;
	rows->payloads = row_sink_open(sink, TABLE_SAMPLE_PAYLOADS);
	return &rows->producer;
}
