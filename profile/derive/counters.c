/*
 * Turns running totals into counts for each interval. xrec stores totals as READ records. perf
 * stores STAT records, which name threads by their places in a map and get their time
 * from the STAT_ROUND that follows.
 */
#include "format/questions.h"
#include "kernel/core_kinds.h"
#include "profile/derive/deriver.h"

struct total {
	uint64_t id; // the kernel's, of one counter
	int32_t cpu, pid, tid;
	uint64_t time, value, enabled, running;
	uint64_t record_number; // of a READ
};

struct counters {
	struct deriver deriver;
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

static void add_interval(struct counters *c, const struct event *event, const struct total *before,
			 const struct total *now)
{
	struct derivation *d = c->deriver.derivation;
	const struct thread *thread =
		tasks_sampled_thread(d->tasks, now->pid, now->tid, PERF_RECORD_MISC_USER);
	uint32_t event_id = derivation_event_id(d, event);
	const struct event_row *row = &d->profile->events.items[event_id];
	uint64_t format = event->attr.read_format;
	bool scaled = event->scale > 0 && event->unit && *event->unit && !row->in_nanoseconds;
	if (!d->add_row(
		    d, TABLE_COUNTERS,
		    ROW(COUNTERS, value_nonzero(now->time), value_int(event_id),
			value_not_negative(now->cpu), value_nonzero(thread ? thread->id : 0),
			value_int(growth(before->value, now->value)),
			value_int_if(format & PERF_FORMAT_TOTAL_TIME_ENABLED,
				     growth(before->enabled, now->enabled)),
			value_int_if(format & PERF_FORMAT_TOTAL_TIME_RUNNING,
				     growth(before->running, now->running)),
			value_nonzero(growth(before->time, now->time)),
			value_real(scaled ? event->scale : 1),
			value_text(scaled ? profile_text(d->profile, event->unit) : row->unit))))
		return;
	derivation_need(d, before->record_number);
	derivation_need(d, now->record_number);
}

static void take_total(struct counters *c, const struct total *total, bool first_is_start)
{
	const struct event *event = event_list_find(c->events, total->id);
	if (!event)
		return;
	uint32_t *number = hash_map_slot(&c->latest_ids, total->id, 0);
	bool first = !*number;
	if (first)
		*number = c->latest.count + 1;
	struct total *latest = vector_at(&c->latest, *number - 1);
	if (!first || !first_is_start)
		add_interval(c, event, latest, total);
	*latest = *total;
}

static void take_read(struct counters *c, const struct record *record)
{
	struct cursor body = record_body(record);
	struct total total = { .time = record->time, .cpu = record_sample_id(record).cpu };
	derivation_offer_origin(c->deriver.derivation, record->time);
	total.record_number = c->deriver.derivation->record_number;
	total.pid = (int32_t)cursor_u32(&body);
	total.tid = (int32_t)cursor_u32(&body);
	struct read_values values = read_values_decode(&body, record->event->attr.read_format);
	total.enabled = values.enabled_ns;
	total.running = values.running_ns;
	for (struct read_value value; !body.overrun && read_values_next(&values, &value);) {
		total.id = value.id;
		total.value = value.value;
		take_total(c, &total, true);
	}
}

static void take_thread_map(struct counters *c, struct cursor body)
{
	c->tids.count = 0;
	for (uint64_t left = cursor_u64(&body); left && body.left; left--) {
		vector_push(&c->tids, (int32_t)cursor_u64(&body));
		cursor_bytes(&body, 16); // its name
	}
}

static void take_stat(struct counters *c, struct cursor body)
{
	derivation_offer_origin(c->deriver.derivation, 1); // perf's times count from the start
	struct total total = { .id = cursor_u64(&body) };
	uint32_t cpu = cursor_u32(&body), thread_index = cursor_u32(&body);
	total.pid = NO_ID;
	total.tid = thread_index < c->tids.count ? c->tids.items[thread_index] : NO_ID;
	total.cpu = total.tid == NO_ID ? (int32_t)cpu : NO_ID;
	total.value = cursor_u64(&body);
	total.enabled = cursor_u64(&body);
	total.running = cursor_u64(&body);
	if (!body.overrun)
		vector_push(&c->round, total);
}

/**
 * perf counts a task once for each kind of core. Each count is enabled all along but runs only on
 * its kind, so scaling each would multiply the sum. This shares the enabled time out among them.
 */
static void share_among_kinds(struct counters *c)
{
	struct share {
		uint32_t first; // the total, from 1, that stands for all kinds
		uint32_t kinds;
		double running;
	};
	AUTO_FREE struct share *shares = NEW_ARRAY(struct share, c->round.count + 1);
	CLEANUP(core_kind_groups_deinit) struct core_kind_groups groups = { 0 };
	struct profile *profile = c->deriver.derivation->profile;
	for (uint32_t i = 1; i <= c->round.count; i++) {
		const struct total *total = &c->round.items[i - 1];
		const struct event *event = event_list_find(c->events, total->id);
		if (!event || total->tid == NO_ID)
			continue;
		const char *name =
			profile->events.items[derivation_event_id(c->deriver.derivation, event)]
				.name;
		AUTO_FREE char *label = core_kind_strip(name);
		if (!label)
			continue;
		shares[i].first = core_kind_groups_add(&groups, name, label, total->tid, i);
		shares[shares[i].first].kinds++;
		shares[shares[i].first].running += total->running;
	}
	for (uint32_t i = 1; i <= c->round.count; i++) {
		struct total *total = &c->round.items[i - 1];
		const struct share *all = &shares[shares[i].first];
		if (all->kinds > 1 && all->running > total->running)
			total->enabled =
				MAX(total->running,
				    (uint64_t)(total->running / all->running * total->enabled));
	}
}

static void end_round(struct counters *c, uint64_t time)
{
	share_among_kinds(c);
	vector_for_each(total, &c->round) {
		total->time = time;
		take_total(c, total, false);
	}
	c->round.count = 0;
}

static void take_record(struct deriver *deriver, const struct record *record)
{
	struct counters *c = (struct counters *)deriver;
	if (record->type == RECORD_READ && c->takes_reads && record->event) {
		take_read(c, record);
	} else if (record->type == RECORD_THREAD_MAP) {
		take_thread_map(c, record_body(record));
	} else if (record->type == RECORD_STAT) {
		take_stat(c, record_body(record));
	} else if (record->type == RECORD_STAT_ROUND) {
		struct cursor body = record_body(record);
		cursor_u64(&body); // whether it is the last
		end_round(c, cursor_u64(&body));
	}
}

/** Running totals lose nothing in a discontinuity, but perf's last round may lack its end. */
static void finish(struct deriver *deriver)
{
	end_round((struct counters *)deriver, NO_TIME);
}

static void destroy(struct deriver *deriver)
{
	struct counters *c = (struct counters *)deriver;
	vector_deinit(&c->latest);
	hash_map_deinit(&c->latest_ids);
	vector_deinit(&c->tids);
	vector_deinit(&c->round);
	free(c);
}

/** Counts may be all that tells of a thread, so they are read even if no row is wanted. */
struct deriver *counters_create(struct derivation *d)
{
	struct counters *c = NEW(struct counters);
	bool takes_reads = trace_info_property(&d->trace->info, PROPERTY_COUNTERS);
	*c = (struct counters){ { d, .has_spans = takes_reads, .record = take_record,
				  .finish = finish, .destroy = destroy },
				&d->trace->info.events,
				takes_reads };
	return &c->deriver;
}
