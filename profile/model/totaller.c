#include "profile/model/totaller.h"

static uint64_t key_of(const struct stack_total *total)
{
	return (uint64_t)total->comm_id << 32 | total->stack_id;
}

void totaller_flush(struct totaller *t)
{
	struct task_history *tasks = &t->profile->tasks;
	__auto_type totals = &t->profile->stack_totals;
	const struct stack_total *batch = t->batch;
	size_t count = t->count;
	for (size_t i = 0; i < count; i++) {
		hash_map_prefetch(&t->ids, key_of(&batch[i]), batch[i].event_id);
		uint32_t thread_id = tasks->comms.items[batch[i].comm_id].thread_id;
		tasks->threads.items[thread_id].samples += thread_id ? batch[i].weight.samples : 0;
	}
	uint32_t ids[TOTALLER_BATCH];
	for (size_t i = 0; i < count; i++) {
		uint32_t *id = hash_map_slot(&t->ids, key_of(&batch[i]), batch[i].event_id);
		if (!*id) {
			*id = totals->count;
			vector_push(totals, batch[i])->weight = (struct weight){ 0 };
		}
		ids[i] = *id;
		PREFETCH(&totals->items[*id].weight);
	}
	for (size_t i = 0; i < count; i++)
		weight_add(&totals->items[ids[i]].weight, batch[i].weight);
	t->count = 0;
}

static struct thread_time *times_of(struct totaller *t, struct value thread_id)
{
	struct thread_time *times = vector_at(&t->thread_times, value_as_int(thread_id));
	times->thread_id = value_as_int(thread_id);
	return times;
}

static void add_runnable(struct thread_time *times, uint64_t ns)
{
	times->runnable += ns;
	times->longest_runnable = MAX(times->longest_runnable, ns);
}

static void add_cpu_time(struct totaller *t, const struct value *row)
{
	struct profile *profile = t->profile;
	const char *comm =
		profile->tasks.comms.items[value_as_int(row[COLUMN_CPU_TIMES_COMM_ID])].comm;
	struct program_time key = {
		profile->events.items[value_as_int(row[COLUMN_CPU_TIMES_EVENT_ID])].trace_id,
		string_pool_intern(&profile->strings, comm)
	};
	uint32_t *id = hash_map_slot(&t->program_ids, (uintptr_t)key.name, key.trace_id);
	if (!*id) {
		*id = profile->program_times.count;
		vector_push(&profile->program_times, key);
	}
	struct program_time *program = &profile->program_times.items[*id];
	program->used_ns += value_as_int(row[COLUMN_CPU_TIMES_USED]);
	program->sampled_ns += value_as_int(row[COLUMN_CPU_TIMES_SAMPLED]);
	program->short_processes += row[COLUMN_CPU_TIMES_USED].kind == VALUE_NULL;
}

void totaller_add_row(struct totaller *t, enum table_id table, const struct value *row)
{
	if (table == TABLE_CPU_TIMES) {
		add_cpu_time(t, row);
	} else if (table == TABLE_WAITS) {
		struct thread_time *times = times_of(t, row[COLUMN_WAITS_THREAD_ID]);
		uint64_t runnable = value_as_int(row[COLUMN_WAITS_RUNNABLE]);
		add_runnable(times, runnable);
		times->blocked += value_as_int(row[COLUMN_WAITS_DURATION]) - runnable;
		*(value_as_int(row[COLUMN_WAITS_PREEMPTED]) ? &times->preemptions
							    : &times->blocks) += 1;
	} else if (table == TABLE_RUNS) {
		struct thread_time *times = times_of(t, row[COLUMN_RUNS_THREAD_ID]);
		uint64_t duration = value_as_int(row[COLUMN_RUNS_DURATION]);
		if (value_as_int(row[COLUMN_RUNS_STARTING]))
			add_runnable(times, duration);
		else
			times->running += duration;
	}
}

void totaller_finish(struct totaller *t)
{
	totaller_flush(t);
	vector_for_each(times, &t->thread_times)
		if (times->thread_id)
			vector_push(&t->profile->thread_times, *times);
	vector_deinit(&t->thread_times);
	hash_map_deinit(&t->ids);
	hash_map_deinit(&t->cpu_ids);
	hash_map_deinit(&t->program_ids);
}
