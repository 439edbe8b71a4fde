#include "record/duplicate_records.h"

#include "kernel/sample.h"

void echoes_add_thread(struct echoes *echoes, int32_t tid, uint32_t round, uint64_t since)
{
	vector_push(&echoes->late, (struct late_thread){ round, since });
	hash_map_set(&echoes->late_by_tid, tid, 0, echoes->late.count);
}

void echoes_add_id(struct echoes *echoes, uint64_t id, uint32_t round)
{
	hash_map_set(&echoes->round_by_id, id, 0, round);
}

static bool is_in_force(const struct echoes *echoes, uint32_t late, uint64_t time)
{
	return late && time >= echoes->late.items[late - 1].since;
}

static void pass_to_child(struct echoes *echoes, const struct record *record, uint32_t late)
{
	struct task_record task;
	if (!record_decode_task(record, &task))
		return;
	uint32_t own = hash_map_get(&echoes->late_by_tid, task.tid, 0);
	if (own && !is_in_force(echoes, own, record->time))
		return; // the child is about to get events of its own
	if (late)
		hash_map_set(&echoes->late_by_tid, task.tid, 0, late);
	else if (own)
		hash_map_remove(&echoes->late_by_tid, task.tid, 0);
}

bool echoes_check(struct echoes *echoes, const struct record *record)
{
	struct sample_id writer;
	struct sample_fields fields;
	if (record->type == RECORD_LOST)
		return false;
	if (record->type != RECORD_SAMPLE)
		writer = record_sample_id(record);
	else if (sample_decode(record, &fields))
		writer = (struct sample_id){ .tid = fields.tid, .id = fields.id };
	else
		return false;

	uint32_t late = hash_map_get(&echoes->late_by_tid, writer.tid, 0);
	if (!is_in_force(echoes, late, record->time))
		late = 0;
	if (late &&
	    hash_map_get(&echoes->round_by_id, writer.id, 0) < echoes->late.items[late - 1].round)
		return true;
	if (record->type == RECORD_FORK)
		pass_to_child(echoes, record, late);
	return false;
}

void echoes_deinit(struct echoes *echoes)
{
	vector_deinit(&echoes->late);
	hash_map_deinit(&echoes->late_by_tid);
	hash_map_deinit(&echoes->round_by_id);
}
