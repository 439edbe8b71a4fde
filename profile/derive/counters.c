/*
 * Turns running totals into counts for each interval. xrec stores totals as READ records. perf
 * stores STAT records, which name threads by their places in a map and get their time
 * from the STAT_ROUND that follows.
 */
#include "format/questions.h"
#include "kernel/core_kinds.h"
#include "profile/tables/question_rows.h"

struct total {
	uint64_t id; // the kernel's, of one counter
	int32_t cpu, pid, tid;
	uint64_t time, value, enabled, running;
};

struct counter_rows {
	struct row_producer producer;
	struct row_table *table;

	struct reading *reading;
	const struct event_list *events;
	bool takes_reads;
	VECTOR(struct total) latest;
	struct hash_map latest_ids; // by id

	VECTOR(int32_t) tids; // perf's map
	VECTOR(struct total) round;
};

static uint64_t growth(uint64_t before, uint64_t now)
{
	return now > before ? now - before : 0;
}

static void add_interval(struct counter_rows *rows, const struct event *event,
			 const struct total *before, const struct total *now)
{
	const struct thread *thread = tasks_sampled_thread(reading_tasks(rows->reading), now->pid,
							   now->tid, PERF_RECORD_MISC_USER);
	uint32_t event_id = reading_event_id(rows->reading, event);
	struct profile *profile = reading_profile(rows->reading);
	const struct event_row *row = &profile->events.items[event_id];
	if (!row->selected || !reading_selects(rows->reading, now->time, now->cpu, thread))
		return;
	uint64_t format = event->attr.read_format;
	bool scaled = event->scale > 0 && event->unit && *event->unit && !row->in_nanoseconds;
	ADD_ROW(rows->table, value_nonzero(now->time), value_int(event_id),
		value_not_negative(now->cpu), value_nonzero(thread ? thread->id : 0),
		value_int(growth(before->value, now->value)),
		value_int_if(format & PERF_FORMAT_TOTAL_TIME_ENABLED,
			     growth(before->enabled, now->enabled)),
		value_int_if(format & PERF_FORMAT_TOTAL_TIME_RUNNING,
			     growth(before->running, now->running)),
		value_nonzero(growth(before->time, now->time)),
		value_real(scaled ? event->scale : 1),
		value_text(scaled ? profile_text(profile, event->unit) : row->unit));
}

static void take_total(struct counter_rows *rows, const struct total *total, bool first_is_start)
{
	const struct event *event = event_list_find(rows->events, total->id);
	if (!event)
		return;
	uint32_t *number = hash_map_slot(&rows->latest_ids, total->id, 0);
	bool first = !*number;
	if (first)
		*number = rows->latest.count + 1;
	struct total *latest = vector_at(&rows->latest, *number - 1);
	if (!first || !first_is_start)
		add_interval(rows, event, latest, total);
	*latest = *total;
}

static void take_read(struct counter_rows *rows, const struct record *record)
{
	struct cursor c = record_body(record);
	struct total total = { .time = record->time, .cpu = record_sample_id(record).cpu };
	total.pid = (int32_t)cursor_u32(&c);
	total.tid = (int32_t)cursor_u32(&c);
	struct read_values values = read_values_decode(&c, record->event->attr.read_format);
	total.enabled = values.enabled_ns;
	total.running = values.running_ns;
	for (struct read_value value; !c.overrun && read_values_next(&values, &value);) {
		total.id = value.id;
		total.value = value.value;
		take_total(rows, &total, true);
	}
}

static void take_thread_map(struct counter_rows *rows, struct cursor c)
{
	rows->tids.count = 0;
	for (uint64_t left = cursor_u64(&c); left && c.left; left--) {
		vector_push(&rows->tids, (int32_t)cursor_u64(&c));
		cursor_bytes(&c, 16); // its name
	}
}

static void take_stat(struct counter_rows *rows, struct cursor c)
{
	struct total total = { .id = cursor_u64(&c) };
	uint32_t cpu = cursor_u32(&c), thread_index = cursor_u32(&c);
	total.pid = NO_ID;
	total.tid = thread_index < rows->tids.count ? rows->tids.items[thread_index] : NO_ID;
	total.cpu = total.tid == NO_ID ? (int32_t)cpu : NO_ID;
	total.value = cursor_u64(&c);
	total.enabled = cursor_u64(&c);
	total.running = cursor_u64(&c);
	if (!c.overrun)
		vector_push(&rows->round, total);
}

/**
 * perf counts a task once for each kind of core. Each count is enabled all along but runs only on
 * its kind, so scaling each would multiply the sum. This shares the enabled time out among them.
 */
static void share_among_kinds(struct counter_rows *rows)
{
	struct share {
		uint32_t first; // the total, from 1, that stands for all kinds
		uint32_t kinds;
		double running;
	};
	AUTO_FREE struct share *shares = NEW_ARRAY(struct share, rows->round.count + 1);
	AUTO_HASH_MAP repeats = { 0 }; // an event may be counted twice: the nth joins the nth
	AUTO_HASH_MAP firsts = { 0 };
	struct profile *profile = reading_profile(rows->reading);
	for (uint32_t i = 1; i <= rows->round.count; i++) {
		const struct total *total = &rows->round.items[i - 1];
		const struct event *event = event_list_find(rows->events, total->id);
		if (!event || total->tid == NO_ID)
			continue;
		const char *name =
			profile->events.items[reading_event_id(rows->reading, event)].name;
		AUTO_FREE char *label = core_kind_strip(name);
		if (!label)
			continue;
		uint32_t nth = ++*hash_map_slot(&repeats, (uintptr_t)name, total->tid);
		uint32_t *first = hash_map_slot(
			&firsts, hash_mix((uintptr_t)profile_text(profile, label), nth),
			total->tid);
		shares[i].first = *first = *first ?: i;
		shares[*first].kinds++;
		shares[*first].running += total->running;
	}
	for (uint32_t i = 1; i <= rows->round.count; i++) {
		struct total *total = &rows->round.items[i - 1];
		const struct share *all = &shares[shares[i].first];
		if (all->kinds > 1 && all->running > total->running)
			total->enabled =
				MAX(total->running,
				    (uint64_t)(total->running / all->running * total->enabled));
	}
}

static void end_round(struct counter_rows *rows, uint64_t time)
{
	share_among_kinds(rows);
	vector_for_each(total, &rows->round) {
		total->time = time;
		take_total(rows, total, false);
	}
	rows->round.count = 0;
}

static void take_record(struct observer *observer, const struct record *record)
{
	struct counter_rows *rows = (struct counter_rows *)observer;
	if (record->type == RECORD_READ && rows->takes_reads && record->event) {
		take_read(rows, record);
	} else if (record->type == RECORD_THREAD_MAP) {
		take_thread_map(rows, record_body(record));
	} else if (record->type == RECORD_STAT) {
		take_stat(rows, record_body(record));
	} else if (record->type == RECORD_STAT_ROUND) {
		struct cursor c = record_body(record);
		cursor_u64(&c); // whether it is the last
		end_round(rows, cursor_u64(&c));
	}
}

static bool begin(struct observer *observer, struct reading *reading, const struct trace *trace)
{
	struct counter_rows *rows = (struct counter_rows *)observer;
	rows->reading = reading;
	rows->events = &trace->info.events;
	rows->takes_reads = trace_info_property(&trace->info, PROPERTY_COUNTERS);
	rows->latest.count = rows->tids.count = 0;
	hash_map_clear(&rows->latest_ids);
	return true;
}

static void end(struct observer *observer)
{
	end_round((struct counter_rows *)observer, NO_TIME);
}

static void destroy(struct row_producer *producer)
{
	struct counter_rows *rows = (struct counter_rows *)producer;
	vector_deinit(&rows->latest);
	hash_map_deinit(&rows->latest_ids);
	vector_deinit(&rows->tids);
	vector_deinit(&rows->round);
	free(rows);
}

struct row_producer *counter_rows_create(struct row_sink *sink)
{
	struct row_table *table = row_sink_open(sink, TABLE_COUNTERS);
	// Counts may be all that tells of a thread, and its row must not depend on the query.
	struct counter_rows *rows = NEW(struct counter_rows);
	rows->table = table;
	rows->producer = (struct row_producer){
		.observer = { .begin = begin, .record = take_record, .end = end },
		.destroy = destroy,
	};
	return &rows->producer;
}
