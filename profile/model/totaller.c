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

void totaller_finish(struct totaller *t)
{
	totaller_flush(t);
	hash_map_deinit(&t->ids);
	hash_map_deinit(&t->cpu_ids);
}
