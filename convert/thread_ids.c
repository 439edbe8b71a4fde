#include "convert/thread_ids.h"

enum {
	FIRST_SPARE_ID = 10000000 // pid_max is at most 2^22
};

/* `owners` maps each number to the row that came first with it. */
static int32_t claim(struct hash_map *owners, int32_t number, uint32_t row_id)
{
	uint32_t *owner = hash_map_slot(owners, number, 0);
	if (!*owner)
		*owner = row_id;
	bool keeps_it = *owner == row_id && number >= 0 && number < FIRST_SPARE_ID;
	return keeps_it ? number : (int32_t)(FIRST_SPARE_ID + row_id);
}

struct thread_ids *thread_ids_make_unique(const struct profile *profile)
{
	AUTO_HASH_MAP pids = { 0 };
	AUTO_HASH_MAP tids = { 0 };
	struct thread_ids *ids = NEW_ARRAY(struct thread_ids, profile->tasks.threads.count);
	ids[0] = (struct thread_ids){ FIRST_SPARE_ID, FIRST_SPARE_ID };
	for (uint32_t id = 1; id < profile->tasks.threads.count; id++) {
		const struct thread_row *thread = &profile->tasks.threads.items[id];
		if (thread->samples)
			ids[id] =
				(struct thread_ids){ claim(&pids, thread->pid, thread->process_id),
						     claim(&tids, thread->tid, id) };
	}
	return ids;
}
