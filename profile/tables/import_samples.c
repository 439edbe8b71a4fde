#include "format/questions.h"
#include "profile/tables/import_side_rows.h"

enum sample_column {
	EVENT_ID,
	COMM_ID,
	STACK_ID,
	PERIOD,
	COUNT, // of stack_totals
	TIME = COUNT,
	CPU,
	IP,
	ID,
};

static struct error *read_totals(struct import *import)
{
	AUTO_STATEMENT *row = NULL;
	TRY(query_prepare(import->db,
			  "SELECT event_id, comm_id, stack_id, period, samples FROM stack_totals",
			  &row));
	struct error *err = NULL;
	while (query_step(row, &err)) {
		struct stack_total total = { import_id(import, TABLE_EVENTS, row, EVENT_ID),
					     import_id(import, TABLE_COMMS, row, COMM_ID),
					     import_id(import, TABLE_STACKS, row, STACK_ID),
					     NO_ID,
					     { sqlite3_column_int64(row, COUNT),
					       sqlite3_column_int64(row, PERIOD) } };
		if (total.event_id)
			selector_offer_total(&import->selector, total);
	}
	return err;
}

/** SQLite skips a row in a fraction of the time that it takes to hand one over. */
static void add_conditions(const struct import *import, struct buffer *sql)
{
	const struct profile *profile = import->profile;
	struct time_window all = { INT64_MAX, 0 };
	for (size_t id = import->first_event_id; id < profile->events.count; id++) {
		const struct event_row *event = &profile->events.items[id];
		struct time_window window = selection_window(
			import->selector.selection, &profile->traces.items[event->trace_id]);
		if (event->selected)
			all = (struct time_window){ MIN(all.from, window.from),
						    event_has_spans(event)
							    ? UINT64_MAX
							    : MAX(all.to, window.to) };
	}
	if (!selection_has_times(import->selector.selection))
		return;
	query_printf(sql, " WHERE time >= %llu", (unsigned long long)all.from);
	if (all.to < INT64_MAX)
		query_printf(sql, " AND time <= %llu", (unsigned long long)all.to);
}

/** A call's period leaves out its callees, so only its row tells when it began. */
struct call_starts {
	sqlite3_stmt *row; // in order of sample
	bool is_over;
	struct error *err;
};

static uint64_t start_of(struct call_starts *starts, int64_t sample_id, uint64_t otherwise)
{
	while (!starts->is_over && (!sqlite3_data_count(starts->row) ||
				    sqlite3_column_int64(starts->row, 0) < sample_id))
		starts->is_over = !query_step(starts->row, &starts->err);
	bool is_found = !starts->is_over && sqlite3_column_int64(starts->row, 0) == sample_id;
	return is_found ? MIN((uint64_t)sqlite3_column_int64(starts->row, 1), otherwise)
			: otherwise;
}

/** System calls and their samples are in the same order, so one pass pairs them. */
static const struct value *syscall_of(struct stored_rows *rows, const struct import *import,
				      const struct sample *sample)
{
	if (strcmp(import->profile->events.items[sample->event_id].name, SYSCALLS_EVENT) != 0)
		return NULL;
	while (rows->statement && stored_rows_next(rows, import))
		if (value_as_int(rows->values[COLUMN_SYSCALLS_EVENT_ID]) == sample->event_id &&
		    value_as_int(rows->values[COLUMN_SYSCALLS_THREAD_ID]) == sample->thread_id &&
		    (uint64_t)value_as_int(rows->values[COLUMN_SYSCALLS_END_TIME]) == sample->time)
			return rows->values;
	sqlite3_finalize(TAKE(rows->statement)); // another step would start it again
	return NULL;
}

static struct sample sample_of(const struct import *import, sqlite3_stmt *row)
{
	struct sample sample = {
		.time = record_time_of(sqlite3_column_int64(row, TIME)),
		.period = sqlite3_column_int64(row, PERIOD),
		.stack_end = NO_ID,
		.cpu = sqlite3_column_type(row, CPU) == SQLITE_INTEGER
			       ? sqlite3_column_int(row, CPU)
			       : NO_ID,
		.event_id = import_id(import, TABLE_EVENTS, row, EVENT_ID),
		.comm_id = import_id(import, TABLE_COMMS, row, COMM_ID),
	};
	sample.thread_id = import->profile->tasks.comms.items[sample.comm_id].thread_id;
	sample.start = sample.time;
	if (event_has_spans(&import->profile->events.items[sample.event_id]))
		sample.start -= MIN(sample.period, sample.time);
	return sample;
}

static struct error *read_samples(struct import *import, struct side_rows *side)
{
	enum {
		ROWS_BETWEEN_CHECKS = 1 << 14
	};
	struct profile *profile = import->profile;
	AUTO_BUFFER sql = { 0 };
	buffer_add_text(
		&sql, "SELECT event_id, comm_id, stack_id, period, time, cpu, ip, id FROM samples");
	add_conditions(import, &sql);
	buffer_add_text(&sql, " ORDER BY id");
	AUTO_STATEMENT *row = NULL;
	AUTO_STATEMENT *calls = NULL;
	TRY(query_prepare(import->db, buffer_text(&sql), &row));
	TRY(query_prepare(
		import->db,
		"SELECT sample_id, call_time FROM calls WHERE sample_id NOT NULL ORDER BY 1",
		&calls));
	struct call_starts starts = { calls };
	AUTO_STORED_ROWS syscalls = stored_rows_start(import, &schema_tables[TABLE_SYSCALLS]);

	for (size_t id = import->first_trace_id; id < profile->traces.count; id++)
		profile->traces.items[id].first_time = profile->traces.items[id].last_time =
			NO_TIME;
	struct error *err = NULL;
	for (uint64_t count = 1; query_step(row, &err); count++) {
		if (unlikely(count % ROWS_BETWEEN_CHECKS == 0) &&
		    !selector_goes_on(&import->selector))
			break;
		struct sample sample = sample_of(import, row);
		if (profile->events.items[sample.event_id].kind == EVENT_CALLS) {
			sample.start =
				start_of(&starts, sqlite3_column_int64(row, ID), sample.start);
			if (import->shows_tracepoint_rows)
				sample.syscall_row = syscall_of(&syscalls, import, &sample);
		}
		if (!selector_takes_sample(&import->selector, &sample))
			continue;
		sample.stack_id = import_id(import, TABLE_STACKS, row, STACK_ID);
		sample.has_ip = sqlite3_column_type(row, IP) == SQLITE_INTEGER;
		sample.ip = sqlite3_column_int64(row, IP);
		if (!side->has_samples) {
			selector_add_sample(&import->selector, &sample);
			continue;
		}
		int64_t stored_id = sqlite3_column_int64(row, ID);
		side_rows_precede(side, import, stored_id, &sample);
		selector_add_sample(&import->selector, &sample);
		id_map_add(&import->ids[TABLE_SAMPLES], stored_id, sample.id);
		side_rows_follow(side, import, stored_id);
	}
	return error_first(error_first(err, starts.err), TAKE(syscalls.err));
}

struct error *import_samples(struct import *import, struct side_rows *side)
{
	const struct selector *selector = &import->selector;
	bool needs_each = side->has_samples || import_wants(import, TABLE_CPU_TOTALS) ||
			  !selector->any_cpu || selection_has_times(selector->selection) ||
			  (!selection_takes_everything(selector->selection) &&
			   (!selector->sink || import_wants(import, TABLE_TRACES)));
	vector_for_each(observer, &selector->observers)
		needs_each |= (*observer)->sample != NULL;
	return needs_each ? read_samples(import, side) : read_totals(import);
}

struct error *import_stack_ends(struct import *import, bool *is_known)
{
	AUTO_STATEMENT *row = NULL;
	TRY(query_prepare(import->db, "SELECT event_id, stack_id, stack_end FROM stack_totals",
			  &row));
	AUTO_HASH_MAP ends = { 0 }; // plus one
	struct error *err = NULL;
	for (*is_known = true; *is_known && query_step(row, &err);) {
		*is_known = sqlite3_column_type(row, 2) == SQLITE_INTEGER;
		hash_map_set(&ends, import_id(import, TABLE_STACKS, row, 1),
			     import_id(import, TABLE_EVENTS, row, 0),
			     (uint8_t)sqlite3_column_int(row, 2) + 1);
	}
	__auto_type totals = &import->profile->stack_totals;
	for (size_t i = import->selector.uses.first_ids[TABLE_STACK_TOTALS];
	     *is_known && i < totals->count; i++) {
		struct stack_total *total = &totals->items[i];
		total->stack_end =
			(int32_t)hash_map_get(&ends, total->stack_id, total->event_id) - 1;
	}
	return err;
}
