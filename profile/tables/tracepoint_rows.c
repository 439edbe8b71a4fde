#include "profile/tables/tracepoint_rows.h"

#include <ctype.h>

#include "format/tracepoint_values.h"

enum {
	// A kernel has about 2,500 tracepoints. SQLite's time to add a table grows with their
	// number.
	MAX_TABLES = 5000,
	MAX_NAME_LENGTH = 200,
};

/** Where the raw data of one event goes. */
struct destination {
	const struct tracepoint *tracepoint; // NULL if it stays bytes
	struct row_table *table;	     // NULL if it is not wanted
};

/** Identifiers that have been given out. SQL tells them apart without regard to case. */
struct name_set {
	struct hash_map uses; // by the name in lower case
	struct arena arena;
};

struct tracepoint_rows {
	struct row_producer producer;
	struct row_sink *sink;
	struct row_table *payloads;
	VECTOR(struct destination) destinations; // by event index, for the present trace

	// Events and traces share a table if they agree on its name and its columns.
	struct hash_map table_numbers;
	VECTOR(struct row_table *) tables;
	struct name_set table_names;

	struct buffer scratch;
	struct value values[1 + MAX_TRACEPOINT_FIELDS];
};

static void name_set_deinit(struct name_set *set)
{
	hash_map_deinit(&set->uses);
	arena_deinit(&set->arena);
}

/** Counts one more use of the name, and returns how many there now are. */
static uint32_t count_use(struct name_set *set, struct span name)
{
	struct hash_key key = { 0 };
	for (size_t i = 0; i < name.size; i++)
		key = hash_key_with(key, tolower(name.data[i]));
	return ++*hash_map_slot(&set->uses, key.wide, key.narrow);
}

/** Makes any text an identifier of letters, digits and `_` that the set does not have yet. */
static const char *name_set_claim(struct name_set *set, const char *text)
{
	AUTO_BUFFER name = { 0 };
	for (; *text && name.size < MAX_NAME_LENGTH; text++)
		buffer_add_byte(&name, isascii(*text) && isalnum(*text) ? *text : '_');
	for (uint32_t uses; (uses = count_use(set, buffer_span(&name))) > 1;)
		buffer_printf(&name, "_%u", uses);
	return arena_copy(&set->arena, name.data, name.size);
}

static struct row_table *open_table(struct tracepoint_rows *rows, const struct tracepoint *tp)
{
	static const char *const sql_types[] = { [FIELD_INTEGER] = "INTEGER",
						 [FIELD_TEXT] = "TEXT",
						 [FIELD_BYTES] = "BLOB",
						 [FIELD_ARRAY] = "TEXT" };
	AUTO_FREE char *wanted_name = mem_printf("tp_%s_%s", tp->system, tp->name);
	const char *name = name_set_claim(&rows->table_names, wanted_name);
	CLEANUP(name_set_deinit) struct name_set names = { 0 };
	AUTO_VECTOR(struct column) columns = { 0 };
	vector_push(&columns, (struct column){ name_set_claim(&names, "sample_id") });
	AUTO_BUFFER sql = { 0 };
	buffer_printf(&sql, "CREATE TABLE %s (\n\tsample_id INTEGER PRIMARY KEY REFERENCES samples",
		      name);
	for (const struct tracepoint_field *f = tp->fields; f < tp->fields + tp->field_count; f++) {
		struct column column = { name_set_claim(&names, f->name),
					 .hex = f->is_pointer && f->kind == FIELD_INTEGER,
					 .is_json = f->kind == FIELD_ARRAY };
		vector_push(&columns, column);
		buffer_printf(&sql, ",\n\t\"%s\" %s", column.name, sql_types[f->kind]);
	}
	buffer_add_text(&sql, "\n);\n");
	return rows->sink->open(rows->sink, &(struct table){ name, buffer_text(&sql), columns.count,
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
	uint32_t number = hash_map_get(&rows->table_numbers, key.wide, key.narrow);
	if (!number) {
		if (rows->tables.count == MAX_TABLES)
			return (struct destination){ NULL, rows->payloads };
		struct row_table *table = open_table(rows, tp);
		vector_push(&rows->tables, table);
		number = rows->tables.count;
		hash_map_set(&rows->table_numbers, key.wide, key.narrow, number);
	}
	return (struct destination){ tp, rows->tables.items[number - 1] };
}

static bool begin(struct observer *observer, UNUSED struct reading *reading,
		  const struct trace *trace)
{
	struct tracepoint_rows *rows = (struct tracepoint_rows *)observer;
	bool wanted = false;
	rows->destinations.count = 0;
	vector_for_each(event, &trace->info.events.all) {
		const struct tracepoint *tp = tracepoints_find(&trace->tracepoints, *event);
		struct destination to = { 0 };
		if (event_samples(*event, PERF_SAMPLE_RAW))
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
	hash_map_deinit(&rows->table_numbers);
	vector_deinit(&rows->tables);
	name_set_deinit(&rows->table_names);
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
