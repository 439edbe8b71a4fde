#include "profile/select/cgroups.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

void cgroups_take_record(struct cgroups *cgroups, const struct record *record)
{
	struct cgroup_record cgroup;
	if (record->type != RECORD_CGROUP || !record_decode_cgroup(record, &cgroup))
		return;
	AUTO_BUFFER path = { 0 };
	text_add_utf8(&path, cgroup.path, strlen(cgroup.path));
	hash_map_set(&cgroups->paths, cgroup.id, 0,
		     string_pool_add(&cgroups->history->strings, buffer_text(&path)));
}

const char *cgroups_path(const struct cgroups *cgroups, uint64_t id)
{
	return string_pool_text(&cgroups->history->strings, hash_map_get(&cgroups->paths, id, 0));
}

void cgroups_place_thread(struct cgroups *cgroups, struct thread *thread, uint64_t id,
			  uint64_t time)
{
	struct task_history *history = cgroups->history;
	const char *path = cgroups_path(cgroups, id);
	if (!path) {
		char number[24];
		snprintf(number, sizeof(number), ":%" PRIu64, id);
		path = string_pool_intern(&history->strings, number);
	}
	struct comm_row last = history->comms.items[thread->comm_id];
	if (last.cgroup == path)
		return;
	thread->comm_id = history->comms.count;
	vector_push(&history->comms, (struct comm_row){ thread->id, last.comm, MAX(time, last.time),
							.cgroup = path });
}

void cgroups_deinit(struct cgroups *cgroups)
{
	hash_map_deinit(&cgroups->paths);
}
