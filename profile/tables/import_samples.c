/**
 * @file
 * Selects and totals a stored database's samples: import_samples().
 */
#include "profile/model/totaller.h"
#include "profile/tables/import.h"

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

struct totalling {
	struct import *import;
	struct profile *profile;
	struct selection without_cpus, only_cpus;
	VECTOR(int8_t) comm_verdicts; // by id: 1 to take, -1 to leave, 0 if not yet known
	struct totaller totaller;
};

static void totalling_deinit(struct totalling *t)
{
	vector_deinit(&t->comm_verdicts);
	totaller_finish(&t->totaller);
}

static bool takes_comm(struct totalling *t, uint32_t comm_id)
{
	int8_t *verdict = vector_at(&t->comm_verdicts, comm_id);
	if (!*verdict) {
		const struct comm_row *comm = &t->profile->tasks.comms.items[comm_id];
		const struct thread_row *thread = &t->profile->tasks.threads.items[comm->thread_id];
		bool taken = selection_takes_task(&t->without_cpus, comm_id ? thread->pid : NO_ID,
						  comm_id ? thread->tid : NO_ID, comm->comm, NO_ID);
		*verdict = taken ? 1 : -1;
	}
	return *verdict > 0;
}

/** Reads what a row of either table starts with. False if its event or its task is not selected. */
static bool take_row(struct totalling *t, sqlite3_stmt *row, struct stack_total *total)
{
	total->event_id = import_id(t->import, TABLE_EVENTS, row, EVENT_ID);
	total->comm_id = import_id(t->import, TABLE_COMMS, row, COMM_ID);
	if (!t->profile->events.items[total->event_id].selected || !takes_comm(t, total->comm_id))
		return false;
	total->stack_id = import_id(t->import, TABLE_STACKS, row, STACK_ID);
	total->weight = (struct weight){ 1, sqlite3_column_int64(row, PERIOD) };
	return true;
}

static struct error *read_totals(struct totalling *t)
{
	AUTO_STATEMENT *row = NULL;
	TRY(query_prepare(t->import->db,
			  "SELECT event_id, comm_id, stack_id, period, samples FROM stack_totals",
			  &row));
	struct error *err = NULL;
	for (struct stack_total total; query_step(row, &err);) {
		if (!take_row(t, row, &total))
			continue;
		total.weight.samples = sqlite3_column_int64(row, COUNT);
		totaller_add(&t->totaller, total);
	}
	return err;
}

/** A wait that became a sample at its end counts only for its part in the wanted times. */
static bool take_time(const struct totalling *t, const struct event_row *event, uint64_t *time,
		      uint64_t *period)
{
	if (!event->derived || !event->in_nanoseconds)
		return import_takes_time(t->import, event->trace_id, *time);
	uint64_t start = *time - MIN(*time, *period);
	bool taken = import_clip(t->import, event->trace_id, &start, period);
	*time = start + *period;
	return taken;
}

/** SQLite skips a row in a fraction of the time that it takes to hand one over. */
static void add_conditions(const struct totalling *t, struct buffer *sql)
{
	uint64_t from = UINT64_MAX, to = 0;
	vector_for_each(wanted, &t->import->wanted_times) {
		from = MIN(from, wanted->from);
		to = MAX(to, wanted->to);
	}
	bool has_waits = false;
	vector_for_each(event, &t->profile->events)
		has_waits |= event->derived && event->selected;
	if (from)
		query_printf(sql, " AND time >= %llu", (unsigned long long)from);
	if (to < INT64_MAX && !has_waits)
		query_printf(sql, " AND time <= %llu", (unsigned long long)to);
}

static struct error *read_samples(struct totalling *t, struct row_table *table, bool keep_ids)
{
	struct import *import = t->import;
	struct profile *profile = t->profile;
	AUTO_BUFFER sql = { 0 };
	buffer_add_text(&sql, "SELECT event_id, comm_id, stack_id, period, time, cpu, ip, id"
			      " FROM samples WHERE true");
	add_conditions(t, &sql);
	buffer_add_text(&sql, " ORDER BY id");
	AUTO_STATEMENT *row = NULL;
	TRY(query_prepare(import->db, buffer_text(&sql), &row));

	for (size_t id = import->first_trace_id; id < profile->traces.count; id++)
		profile->traces.items[id].first_time = profile->traces.items[id].last_time =
			NO_TIME;
	struct error *err = NULL;
	for (struct stack_total total; query_step(row, &err);) {
		if (!take_row(t, row, &total))
			continue;
		const struct event_row *event = &profile->events.items[total.event_id];
		uint64_t time = sqlite3_column_int64(row, TIME);
		int32_t cpu = import_number(row, CPU);
		if (!take_time(t, event, &time, &total.weight.period) ||
		    !selection_takes_task(&t->only_cpus, NO_ID, NO_ID, NULL, cpu))
			continue;
		totaller_add(&t->totaller, total);
		totaller_add_cpu(&t->totaller, total.event_id, cpu, total.weight.period);
		trace_row_add_time(&profile->traces.items[event->trace_id], time);
		ADD_ROW(table, value_nonzero(time), value_not_negative(cpu),
			value_int(total.event_id),
			value_nonzero(profile->tasks.comms.items[total.comm_id].thread_id),
			value_nonzero(total.comm_id), value_int(total.weight.period),
			query_value(row, IP, &import->scratch), value_nonzero(total.stack_id));
		if (keep_ids)
			id_map_add(&import->ids[TABLE_SAMPLES], sqlite3_column_int64(row, ID),
				   profile->sample_count);
	}
	return err;
}

struct error *import_samples(struct import *import, struct row_sink *sink)
{
	const struct selection *selection = &import->options->selection;
	CLEANUP(totalling_deinit)
	struct totalling t = { import, import->profile, *selection,
			       .only_cpus.cpus = selection->cpus,
			       .totaller.profile = import->profile };
	t.without_cpus.cpus.count = 0;
	bool narrows = !selection_takes_all_samples(selection) || selection->events.count;
	if (narrows && import->used->in_schema[TABLE_STACK_ENDS])
		notes_add(import->notes,
			  "%s: filters do not narrow a database's count of whole stacks",
			  import->input.name);

	struct row_table *table = row_sink_open(sink, TABLE_SAMPLES);
	bool keep_ids;
	TRY(import_refers_to_samples(import, &keep_ids));
	if (table || keep_ids || import->used->in_schema[TABLE_CPU_TOTALS] ||
	    import_has_time_filter(import) || selection->cpus.count ||
	    (narrows && import->used->in_schema[TABLE_TRACES]))
		return read_samples(&t, table, keep_ids);
	return read_totals(&t);
}
