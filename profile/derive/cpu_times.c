/* The table `cpu_times`. Its rows wait for the last record, which says what a period is in time. */
#include "format/questions.h"
#include "kernel/cpu_time_record.h"
#include "profile/derive/deriver.h"

struct entry {
	uint32_t thread_id, comm_id;
	bool is_known; // or else the process ended before its time was read
	uint64_t time, used_ns, periods, record_number;
};

struct cpu_times {
	struct deriver deriver;
	const struct event *event;
	uint32_t sampler_id;
	uint64_t periods_per_s; // or 0
	VECTOR(struct entry) entries;
};

static void take_record(struct deriver *deriver, const struct record *record)
{
	struct cpu_times *c = (struct cpu_times *)deriver;
	struct derivation *d = deriver->derivation;
	struct cpu_time_record time;
	if (!cpu_time_decode(record, c->event, &time))
		return;
	struct entry entry = { .is_known = true,
			       .used_ns = time.used_ns,
			       .periods = time.periods,
			       .record_number = d->record_number };
	const struct thread *thread =
		tasks_thread(d->tasks, time.pid, time.tid == NO_ID ? time.pid : time.tid);
	if (thread) {
		entry.is_known = time.used_ns || time.periods;
		entry.thread_id = thread->id;
		entry.comm_id = thread->comm_id;
		entry.time = record->time;
	} else {
		c->periods_per_s = time.periods_per_s;
		derivation_need(d, d->record_number);
		// It has what no other record held, from the start of the recording on.
		if (trace_info_property(&d->trace->info, PROPERTY_CONTINUES))
			return;
	}
	vector_push(&c->entries, entry);
}

static void finish(struct deriver *deriver)
{
	struct cpu_times *c = (struct cpu_times *)deriver;
	struct derivation *d = deriver->derivation;
	vector_for_each(entry, &c->entries)
		if (c->periods_per_s &&
		    d->add_row(d, TABLE_CPU_TIMES,
			       ROW(CPU_TIMES, value_nonzero(entry->time),
				   value_nonzero(entry->thread_id), value_nonzero(entry->comm_id),
				   value_int(c->sampler_id),
				   value_int_if(entry->is_known, entry->used_ns),
				   value_int_if(
					   entry->is_known,
					   cpu_time_of_periods(entry->periods, c->periods_per_s)))))
			derivation_need(d, entry->record_number);
}

static void destroy(struct deriver *deriver)
{
	vector_deinit(&((struct cpu_times *)deriver)->entries);
	free(deriver);
}

struct deriver *cpu_times_create(struct derivation *d)
{
	const struct event *event = trace_info_named_event(&d->trace->info, PROPERTY_CPU_TIME);
	const struct event *sampler =
		trace_info_named_event(&d->trace->info, PROPERTY_CPU_TIME_SAMPLER);
	if (!event || !sampler)
		return NULL;
	struct cpu_times *c = NEW(struct cpu_times);
	*c = (struct cpu_times){ { d, .record = take_record, .finish = finish, .destroy = destroy },
				 event,
				 derivation_event_id(d, sampler),
				 attr_is_clock(&sampler->attr) ? NS_PER_S : 0 };
	derivation_claim(d, event, (struct claim){ .derived_id = c->sampler_id });
	return &c->deriver;
}
