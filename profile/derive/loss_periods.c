#include "profile/derive/loss_periods.h"

#include <inttypes.h>

#include "format/open.h"
#include "format/questions.h"
#include "kernel/sample.h"

struct ring_times {
	// Of its samples and switches, since xrec keeps other records in another ring.
	uint64_t last, before_last;
	uint64_t emptied; // the first time after `last` that xrec emptied it
};

struct search {
	struct hash_map ring_ids;
	VECTOR(struct ring_times) rings; // by id - 1
};

/** Where the CPU was not recorded, the thread has to stand for it. */
static struct ring_times *ring_of(struct search *s, int32_t cpu, int32_t tid)
{
	uint32_t *id = hash_map_slot(&s->ring_ids, (uint32_t)cpu, cpu == NO_ID ? tid : 0);
	*id = *id ?: s->ring_ids.count;
	return vector_at(&s->rings, *id - 1);
}

static void note_record(struct ring_times *ring, uint64_t time)
{
	ring->before_last = ring->last;
	ring->last = time;
}

/** Before Linux 5.10 the record that follows a LOST has a time a little ahead of it. */
static uint64_t last_before_loss(const struct ring_times *ring, uint64_t time)
{
	bool follows = time - ring->last < 10 * NS_PER_US && ring->before_last &&
		       ring->last - ring->before_last > 100 * NS_PER_US;
	return follows ? ring->before_last : ring->last;
}

static void take_lost(struct search *s, const struct record *record, loss_periods *periods)
{
	struct cursor c = record_body(record);
	uint64_t event_id = cursor_u64(&c), count = cursor_u64(&c);
	uint64_t since =
		cursor_u64(&c); // only xrec's hooks know it, and they have rings of their own
	if (since) {
		vector_push(periods,
			    (struct loss_period){ MIN(since, record->time - 1), record->time });
		return;
	}
	struct sample_id id = record_sample_id(record);
	struct ring_times *ring = ring_of(s, id.cpu, id.tid);
	if (!count) {
		if (ring->emptied <= ring->last)
			ring->emptied = record->time;
		return;
	}
	uint64_t start =
		MIN(last_before_loss(ring, record->time) ?: record->time, record->time - 1);
	// With no event, it is xrec that dropped the records, from a ring that it had emptied.
	bool was_emptied = event_id && ring->emptied > start && ring->emptied < record->time;
	vector_push(periods,
		    (struct loss_period){ start, was_emptied ? ring->emptied : record->time });
	*ring = (struct ring_times){ record->time };
}

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(((const struct loss_period *)left)->start,
		       ((const struct loss_period *)right)->start);
}

static void join_overlaps(loss_periods *periods)
{
	vector_sort(periods, compare_starts);
	size_t count = 0;
	vector_for_each(period, periods) {
		if (count && period->start < periods->items[count - 1].end)
			periods->items[count - 1].end =
				MAX(periods->items[count - 1].end, period->end);
		else
			periods->items[count++] = *period;
	}
	periods->count = count;
}

void loss_periods_find(loss_periods *periods, const struct trace *first)
{
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	if (trace_has_side_band(first, RECORD_LOST))
		error_destroy(trace_reopen(first, &trace)); // it opened a moment ago
	if (!trace)
		return;
	struct search s = { 0 };
	uint64_t latest = NO_TIME;
	struct sample_fields fields;
	for (struct record record; trace_next(trace, &record);) {
		latest = MAX(latest, record.time);
		if (record.type == RECORD_LOST && latest) {
			record.time = record.time ?: latest + 1;
			take_lost(&s, &record, periods);
		} else if (record.type == RECORD_SAMPLE && sample_decode(&record, &fields)) {
			note_record(ring_of(&s, fields.cpu, fields.tid), record.time);
		} else if ((record.type == RECORD_SWITCH ||
			    record.type == RECORD_SWITCH_CPU_WIDE) &&
			   !record_is_pause(&record)) {
			struct sample_id id = record_sample_id(&record);
			note_record(ring_of(&s, id.cpu, id.tid), record.time);
		}
	}
	hash_map_deinit(&s.ring_ids);
	vector_deinit(&s.rings);
	join_overlaps(periods);
}

void loss_periods_store(const loss_periods *periods, struct trace_info *info)
{
	vector_for_each(period, periods) {
		AUTO_FREE char *text =
			mem_printf("%" PRIu64 " %" PRIu64, period->start, period->end);
		trace_info_add_property(info, PROPERTY_SPANS_BLIND, text);
	}
}

void loss_periods_load(loss_periods *periods, const struct trace_info *info)
{
	vector_for_each(property, &info->properties) {
		if (strcmp(property->key, PROPERTY_SPANS_BLIND) != 0)
			continue;
		char *rest;
		struct loss_period period = { .start = strtoull(property->value, &rest, 10) };
		period.end = strtoull(rest, NULL, 10);
		if (period.start < period.end)
			vector_push(periods, period);
	}
	join_overlaps(periods);
}
