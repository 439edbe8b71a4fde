#include "resolve/archive/detached_tasks.h"

#include <stdio.h>

void detached_tasks_take(struct detached_tasks *detached, struct hash_map *in_exec,
			 struct tasks *tasks, const struct record *record)
{
	struct comm_record comm;
	struct mmap_record mmap;
	struct task_record task;
	if (record->type == RECORD_GAP) {
		hash_map_deinit(in_exec);
	} else if (record->type == RECORD_COMM) {
		if (record_decode_comm(record, &comm) && comm.exec)
			hash_map_set(in_exec, comm.pid, 0, true);
	} else if (record->type == RECORD_MMAP || record->type == RECORD_MMAP2) {
		if (record_decode_mmap(record, &mmap) && hash_map_get(in_exec, mmap.pid, 0))
			hash_map_remove(in_exec, mmap.pid, 0);
	} else if (record->type == RECORD_EXIT && record_decode_task(record, &task) &&
		   hash_map_get(in_exec, task.tid, 0)) {
		hash_map_remove(in_exec, task.tid, 0);
		const struct thread *thread = tasks_find_thread(tasks, task.tid);
		if (!detached->count++ && thread)
			snprintf(detached->first, sizeof(detached->first), "%.15s", thread->comm);
	}
}
