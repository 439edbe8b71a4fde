/**
 * @file
 * Copies the selected rows of the tables that a profile does not hold: import_other_tables().
 *
 * It goes by their columns, so that a new table needs nothing here.
 */
#include "profile/tables/import.h"
#include "profile/tables/sqlite_sink.h"
#include "profile/tables/stored.h"

enum {
	NONE = -1
};

/** A table as it is copied. Column 0 of the stored row is its key. */
struct copy {
	struct import *import;
	enum table_id id; // TABLE_COUNT for a tracepoint's
	struct table definition;
	VECTOR(struct column) columns;
	struct buffer create_sql;
	struct arena names;

	// Indexes in `columns`, or NONE.
	int sample_id, trace_id, event_id, thread_id, time, cpu;
	bool is_selected;	   // filters apply to it
	VECTOR(uint32_t) comm_ids; // by thread and then time
};

static void copy_deinit(struct copy *copy)
{
	vector_deinit(&copy->columns);
	vector_deinit(&copy->comm_ids);
	buffer_deinit(&copy->create_sql);
	arena_deinit(&copy->names);
}

/** The stored table's own definition is never run, but spelled out again. */
static struct error *define_tracepoint_table(struct copy *copy, const char *name)
{
	AUTO_BUFFER sql = { 0 };
	AUTO_RESULT columns = { 0 };
	query_printf(&sql, "PRAGMA main.table_info(%Q)", name);
	TRY(query_run(copy->import->db, buffer_text(&sql), &columns));
	query_printf(&copy->create_sql,
		     "CREATE TABLE IF NOT EXISTS \"%w\" (sample_id INTEGER PRIMARY KEY", name);
	vector_push(&copy->columns, (struct column){ "sample_id", .references = "samples" });
	for (size_t i = 1; i < result_rows(&columns); i++) {
		const char *column = arena_strdup(&copy->names, result_text(&columns, i, "name"));
		query_printf(&copy->create_sql, ", \"%w\" \"%w\"", column,
			     result_text(&columns, i, "type") ?: "");
		vector_push(&copy->columns, (struct column){ column });
	}
	buffer_add_byte(&copy->create_sql, ')');
	copy->definition =
		(struct table){ name, buffer_text(&copy->create_sql), copy->columns.count,
				copy->columns.items, .without_id = true };
	return NULL;
}

static int column_named(const struct table *table, const char *name)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (!strcmp(table->columns[i].name, name))
			return i;
	return NONE;
}

static int compare_comms(const void *left, const void *right, void *comms)
{
	const struct comm_row *a = (const struct comm_row *)comms + *(const uint32_t *)left;
	const struct comm_row *b = (const struct comm_row *)comms + *(const uint32_t *)right;
	return COMPARE(a->thread_id, b->thread_id) ?: COMPARE(a, b);
}

static void plan_selection(struct copy *copy)
{
	const struct table *table = &copy->definition;
	bool is_ours = copy->id < TABLE_COUNT;
	copy->sample_id = column_named(table, "sample_id");
	copy->trace_id = column_named(table, "trace_id");
	copy->event_id = column_named(table, "event_id");
	copy->thread_id = column_named(table, "thread_id");
	copy->cpu = column_named(table, "cpu");
	copy->time = MAX(column_named(table, "time"),
			 MAX(column_named(table, "start_time"), column_named(table, "call_time")));
	// These describe the machine, and not what some thread did.
	copy->is_selected = is_ours && copy->id != TABLE_CGROUPS && copy->id != TABLE_KSYMBOLS &&
			    copy->id != TABLE_BPF_EVENTS && copy->id != TABLE_TEXT_POKES &&
			    copy->id != TABLE_AUX_PAYLOADS;
	if (!copy->import->options->selection.comms.count)
		return;
	vector_for_each(pair, &copy->import->ids[TABLE_COMMS])
		vector_push(&copy->comm_ids, pair->imported);
	if (copy->comm_ids.count)
		qsort_r(copy->comm_ids.items, copy->comm_ids.count, sizeof(uint32_t), compare_comms,
			copy->import->profile->tasks.comms.items);
}

static const char *comm_at(const struct copy *copy, uint32_t thread_id, uint64_t time)
{
	const struct comm_row *comms = copy->import->profile->tasks.comms.items;
	size_t after =
		BISECT(copy->comm_ids.items, copy->comm_ids.count, id,
		       comms[*id].thread_id < thread_id ||
			       (comms[*id].thread_id == thread_id && comms[*id].time <= time));
	const struct comm_row *comm = &comms[after ? copy->comm_ids.items[after - 1] : 0];
	return comm->thread_id == thread_id ? comm->comm : NULL;
}

static uint64_t integer_at(const struct value *values, int column)
{
	return column == NONE ? 0 : value_as_int(values[column]);
}

static bool clip_wait(const struct copy *copy, uint32_t trace_id, struct value *values)
{
	struct value *duration = &values[column_named(&copy->definition, "duration")];
	struct value *runnable = &values[column_named(&copy->definition, "runnable")];
	uint64_t start = integer_at(values, copy->time), length = value_as_int(*duration);
	uint64_t ready = start + length - value_as_int(*runnable);
	if (!import_clip(copy->import, trace_id, &start, &length))
		return false;
	values[copy->time] = value_int(start);
	*duration = value_int(length);
	if (runnable->kind != VALUE_NULL)
		*runnable = value_int(start + length - MIN(MAX(ready, start), start + length));
	return true;
}

/** A trace does not show a return that comes after the wanted times. */
static void forget_late_return(const struct copy *copy, uint32_t trace_id, struct value *values)
{
	const struct table *table = &copy->definition;
	uint64_t last = import_wanted_times(copy->import, trace_id).to;
	if (copy->id == TABLE_CALLS &&
	    integer_at(values, column_named(table, "return_time")) > last) {
		values[column_named(table, "return_time")] = value_null();
		values[column_named(table, "tail_call")] = value_int(0);
	} else if (copy->id == TABLE_SYSCALLS &&
		   integer_at(values, copy->time) +
				   integer_at(values, column_named(table, "duration")) >
			   last) {
		values[column_named(table, "duration")] = value_null();
		values[column_named(table, "result")] = value_null();
		values[column_named(table, "error")] = value_null();
	}
}

/** For a row that belongs to no sample, and whose ids are the imported ones. */
static bool selects(const struct copy *copy, struct value *values)
{
	const struct profile *profile = copy->import->profile;
	uint32_t thread_id = integer_at(values, copy->thread_id);
	uint32_t event_id = integer_at(values, copy->event_id);
	const struct thread_row *thread = &profile->tasks.threads.items[thread_id];
	uint32_t trace_id = integer_at(values, copy->trace_id)
				    ?: profile->events.items[event_id].trace_id
				    ?: profile->tasks.processes.items[thread->process_id].trace_id;
	if (!trace_id || (event_id && !profile->events.items[event_id].selected))
		return false;

	struct selection selection = copy->import->options->selection;
	uint64_t time = copy->time == NONE ? UINT64_MAX : integer_at(values, copy->time);
	int32_t cpu = NO_ID;
	if (copy->cpu == NONE)
		selection.cpus.count = 0;
	else if (values[copy->cpu].kind == VALUE_INTEGER)
		cpu = values[copy->cpu].integer;
	if (!selection_takes_task(&selection, thread_id ? thread->pid : NO_ID,
				  thread_id ? thread->tid : NO_ID, comm_at(copy, thread_id, time),
				  cpu))
		return false;
	if (copy->id == TABLE_WAITS)
		return clip_wait(copy, trace_id, values);
	forget_late_return(copy, trace_id, values);
	return copy->time == NONE || import_takes_time(copy->import, trace_id, time);
}

/** A trace can be narrowed in ways that some tables keep too little for. */
static void note_unapplied(const struct copy *copy)
{
	const struct import *import = copy->import;
	if (!copy->is_selected || copy->sample_id != NONE)
		return;
	const char *option = copy->time == NONE && import_has_time_filter(import)	  ? "--time"
			     : copy->cpu == NONE && import->options->selection.cpus.count ? "--cpu"
											  : NULL;
	if (option)
		notes_add(import->notes, "%s: %s does not narrow a database's %s: use the trace",
			  import->input.name, option, copy->definition.name);
}

static struct error *copy_rows(struct copy *copy, struct row_sink *sink, uint64_t last_id)
{
	struct import *import = copy->import;
	const struct table *table = &copy->definition;
	AUTO_FREE enum table_id *targets = NEW_ARRAY(enum table_id, table->column_count);
	AUTO_BUFFER sql = { 0 };
	bool is_target = false;
	const char *key = table->without_id ? "sample_id" : "id";
	buffer_printf(&sql, "SELECT %s", key);
	for (uint32_t i = 0; i < table->column_count; i++) {
		query_printf(&sql, ", t.\"%w\"", table->columns[i].name);
		targets[i] = table_id_named(table->columns[i].references ?: "");
		is_target |= targets[i] == copy->id && copy->id < TABLE_COUNT;
	}
	query_printf(&sql, " FROM \"%w\" AS t ORDER BY 1", table->name);
	AUTO_STATEMENT *row = NULL;
	TRY(query_prepare(import->db, buffer_text(&sql), &row));

	struct row_table *out =
		copy->id < TABLE_COUNT ? row_sink_open(sink, copy->id) : sink->open(sink, table);
	AUTO_VECTOR(struct value) values = { 0 };
	vector_at(&values, table->column_count);
	struct buffer *texts = NEW_ARRAY(struct buffer, table->column_count);
	struct error *err = NULL;
	for (bool first = true; query_step(row, &err); first = false) {
		if (first)
			note_unapplied(copy);
		for (uint32_t i = 0; i < table->column_count; i++)
			values.items[i] =
				targets[i] < TABLE_COUNT
					? value_nonzero(import_id(import, targets[i], row, i + 1))
					: query_value(row, i + 1, &texts[i]);
		bool of_sample = copy->sample_id != NONE &&
				 sqlite3_column_type(row, copy->sample_id + 1) != SQLITE_NULL;
		if (of_sample ? !integer_at(values.items, copy->sample_id)
			      : copy->is_selected && !selects(copy, values.items))
			continue;
		out->add(out, values.items);
		if (is_target)
			id_map_add(&import->ids[copy->id], sqlite3_column_int64(row, 0), ++last_id);
	}
	for (uint32_t i = 0; i < table->column_count; i++)
		buffer_deinit(&texts[i]);
	free(texts);
	return err;
}

static struct error *copy_table(struct import *import, const char *name, sqlite3 *db)
{
	CLEANUP(copy_deinit) struct copy copy = { import, table_id_named(name) };
	AUTO_RESULT last = { 0 };
	if (copy.id < TABLE_COUNT) {
		copy.definition = schema_tables[copy.id];
		AUTO_FREE char *sql = mem_printf("SELECT max(id) AS id FROM %s", name);
		TRY(query_run(db, sql, &last));
	} else {
		TRY(define_tracepoint_table(&copy, name));
	}
	plan_selection(&copy);
	struct row_sink *sink = sqlite_sink_create(db, NULL, NULL);
	struct error *err =
		copy_rows(&copy, sink, result_rows(&last) ? result_int(&last, 0, "id") : 0);
	return error_first(err, sqlite_sink_finish(sink));
}

/** The used tables that a profile does not hold. Those of profile.sql come first in the schema. */
static struct error *list_other_tables(struct import *import, struct result *names)
{
	AUTO_RESULT tracepoints = { 0 };
	TRY(query_run(import->db,
		      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB 'tp_*'",
		      &tracepoints));
	result_add_column(names, "name");
	for (enum table_id id = TABLE_RECORD_COUNTS + 1; id < TABLE_COUNT; id++)
		if (import->used->in_schema[id] && stored_has_table(import->db, id))
			result_add(names, value_text(schema_tables[id].name));
	vector_for_each(name, &tracepoints.values)
		if (value_as_text(*name) && used_tables_has(import->used, name->bytes))
			result_add(names, *name);
	return NULL;
}

struct error *import_refers_to_samples(struct import *import, bool *refers)
{
	AUTO_RESULT names = { 0 };
	TRY(list_other_tables(import, &names));
	*refers = false;
	vector_for_each(name, &names.values) {
		enum table_id id = table_id_named(name->bytes);
		*refers |=
			id == TABLE_COUNT || column_named(&schema_tables[id], "sample_id") != NONE;
	}
	return NULL;
}

struct error *import_other_tables(struct import *import, sqlite3 *db)
{
	AUTO_RESULT names = { 0 };
	TRY(list_other_tables(import, &names));
	vector_for_each(name, &names.values)
		TRY(copy_table(import, name->bytes, db));
	return NULL;
}
