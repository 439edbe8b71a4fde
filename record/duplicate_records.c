#include "record/duplicate_records.h"

#include <assert.h>

#include "kernel/sample.h"

void duplicate_records_add_thread(struct duplicate_records *duplicates, int32_t tid, uint32_t round,
				  uint64_t since)
{
	assert(round > 0);
	vector_push(&duplicates->late, (struct late_thread){ round, since });
	hash_map_set(&duplicates->late_by_tid, tid, 0, duplicates->late.count);
}

void duplicate_records_add_id(struct duplicate_records *duplicates, uint64_t id, uint32_t round)
{
	hash_map_set(&duplicates->round_by_id, id, 0, round);
}

static bool is_in_force(const struct duplicate_records *duplicates, uint32_t late, uint64_t time)
{
	return late && time >= duplicates->late.items[late - 1].since;
}

static void pass_to_child(struct duplicate_records *duplicates, const struct record *record,
			  uint32_t late)
{
	struct task_record task;
	if (!record_decode_task(record, &task))
		return;
	uint32_t own = hash_map_get(&duplicates->late_by_tid, task.tid, 0);
	if (own && !is_in_force(duplicates, own, record->time))
		return; // the child is about to get events of its own
	if (late)
		hash_map_set(&duplicates->late_by_tid, task.tid, 0, late);
	else if (own)
		hash_map_remove(&duplicates->late_by_tid, task.tid, 0);
}

bool duplicate_records_check(struct duplicate_records *duplicates, const struct record *record)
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

	uint32_t late = hash_map_get(&duplicates->late_by_tid, writer.tid, 0);
	if (!is_in_force(duplicates, late, record->time))
		late = 0;
	if (late && hash_map_get(&duplicates->round_by_id, writer.id, 0) <
			    duplicates->late.items[late - 1].round)
		return true;
	if (record->type == RECORD_FORK)
		pass_to_child(duplicates, record, late);
	return false;
}

void duplicate_records_deinit(struct duplicate_records *duplicates)
{
	vector_deinit(&duplicates->late);
	hash_map_deinit(&duplicates->late_by_tid);
	hash_map_deinit(&duplicates->round_by_id);
}
