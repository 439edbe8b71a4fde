#include "profile/derive/derivers.h"

#include <inttypes.h>

#include "format/questions.h"

static deriver_create_fn *const creators[] = {
	record_rows_create, sched_intervals_create, syscalls_create,
	calls_create,	    counters_create,	    cpu_times_create,
};

static void plan_next_change(struct derivers *derivers)
{
	derivers->next_change = UINT64_MAX;
	if (derivers->next_loss == derivers->losses.count)
		return;
	const struct loss_period *loss = &derivers->losses.items[derivers->next_loss];
	derivers->next_change = derivers->derivation->is_blind ? loss->end - 1 : loss->start;
}

void derivers_init(struct derivers *derivers, struct derivation *d)
{
	*derivers = (struct derivers){ d };
	size_t event_count = d->trace->info.events.all.count;
	d->claims = NEW_ARRAY(struct claim, event_count);
	for (size_t i = 0; i < ARRAY_SIZE(creators); i++) {
		struct deriver *deriver = creators[i](d);
		if (!deriver)
			continue;
		vector_push(&derivers->all, deriver);
		derivers->has_spans |= deriver->has_spans;
	}
	for (size_t i = 0; i < event_count; i++)
		derivers->uses_samples |= d->claims[i].deriver != NULL;

	if (trace_info_property(&d->trace->info, PROPERTY_SPANS_END))
		loss_periods_load(&derivers->losses, &d->trace->info);
	else if (derivers->has_spans)
		loss_periods_find(&derivers->losses, d->trace);
	plan_next_change(derivers);
}

void derivers_deinit(struct derivers *derivers)
{
	vector_for_each(deriver, &derivers->all)
		(*deriver)->destroy(*deriver);
	vector_deinit(&derivers->all);
	vector_deinit(&derivers->losses);
	free(derivers->derivation->claims);
}

static void cut_at(struct derivers *derivers, uint64_t time)
{
	vector_for_each(deriver, &derivers->all)
		if ((*deriver)->cut)
			(*deriver)->cut(*deriver, time);
}

void derivers_cut(struct derivers *derivers)
{
	cut_at(derivers, derivers->time);
}

void derivers_pass_losses(struct derivers *derivers)
{
	struct derivation *d = derivers->derivation;
	while (derivers->time > derivers->next_change) {
		if (d->is_blind)
			derivers->next_loss++;
		else
			cut_at(derivers, derivers->next_change);
		d->is_blind = !d->is_blind;
		plan_next_change(derivers);
	}
}

void derivers_take_record(struct derivers *derivers, const struct record *record)
{
	if (unlikely(record_type_is_gap(record->type) || record_is_pause(record))) {
		derivers->gaps += record->type == RECORD_GAP;
		derivers_cut(derivers);
		return;
	}
	const ended_threads *ended = tasks_ended_threads(derivers->derivation->tasks);
	vector_for_each(deriver, &derivers->all) {
		for (size_t i = 0; (*deriver)->end_thread && i < ended->count; i++)
			(*deriver)->end_thread(*deriver, ended->items[i], record->time);
		if ((*deriver)->record)
			(*deriver)->record(*deriver, record);
	}
}

void derivers_end(struct derivers *derivers)
{
	struct derivation *d = derivers->derivation;
	const char *end = trace_info_property(&d->trace->info, PROPERTY_SPANS_END) ?: "";
	derivers->time = MAX(derivers->time, record_time_of(strtoull(end, NULL, 10)));
	derivers_pass_losses(derivers);
	derivers_cut(derivers);

	struct trace_row *row = &d->profile->traces.items[d->trace_id];
	// Samples may have been skipped, and a recording may have begun long before its first
	// record.
	uint64_t opened = d->trace->info.clock_ns,
		 first = MIN(derivers->start_time ?: UINT64_MAX,
			     d->trace->first_sample_time ?: UINT64_MAX);
	if (derivers->time) {
		row->start_time = opened && opened < first ? opened : first;
		row->end_time = derivers->time;
		row->first_record_time = row->first_record_time ?: row->start_time;
		row->last_record_time = row->last_record_time ?: row->end_time;
	}
	row->gaps = derivers->gaps;
	row->late_records = derivers->late_records;
	vector_for_each(loss, &derivers->losses)
		row->blind_ns += loss->end - loss->start;
}

void derivers_finish(struct derivers *derivers)
{
	vector_for_each(deriver, &derivers->all)
		if ((*deriver)->finish)
			(*deriver)->finish(*deriver);
}

void derivers_store(const struct derivers *derivers, struct trace_info *info)
{
	if (!derivers->has_spans || trace_info_property(info, PROPERTY_SPANS_END))
		return;
	AUTO_FREE char *end = mem_printf("%" PRIu64, derivers->time);
	trace_info_add_property(info, PROPERTY_SPANS_END, end);
	loss_periods_store(&derivers->losses, info);
}
