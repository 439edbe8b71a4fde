#include "record/spawners.h"

#include <unistd.h>

enum {
	// Each task can take at most one period with it. A compiler's driver is not worth an event.
	FORKS_BEFORE_PIN = 4,
	PINNED = INT32_MAX, // in place of a count
};

/** Before Linux 6.2 hardware and software events are swapped apart, so each kind needs its own. */
static void pin(struct spawners *spawners, int32_t tid)
{
	vector_for_each(event, &spawners->plan->events) {
		const struct attr *like = &event->attr;
		bool has_periods = like->period > 1 || like->flags & ATTR_FREQ;
		if (event->role != ROLE_SAMPLED || !has_periods || !(like->flags & ATTR_INHERIT) ||
		    !event->cpus.count)
			continue;
		struct attr attr = *like;
		attr.flags = ATTR_DISABLED | (like->flags & (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV |
							     ATTR_EXCLUDE_GUEST));
		attr.period = attr.sample_type = attr.branch_sample_type = attr.read_format = 0;
		int fd = perf_event_open(
			&attr, (struct event_place){ .pid = tid, .cpu = event->cpus.items[0] }, -1);
		if (fd >= 0)
			vector_push(&spawners->pins, (struct spawner_pin){ tid, fd });
	}
}

static void unpin(struct spawners *spawners, int32_t tid)
{
	__auto_type pins = &spawners->pins;
	for (size_t i = pins->count; i--;) {
		if (pins->items[i].tid != tid)
			continue;
		close(pins->items[i].fd);
		pins->items[i] = pins->items[--pins->count];
	}
}

void spawners_take(struct spawners *spawners, const struct record *record)
{
	struct task_record task;
	if ((record->type != RECORD_FORK && record->type != RECORD_EXIT) ||
	    spawners->plan->targets.scope == SCOPE_CPUS || !record_decode_task(record, &task))
		return;
	if (record->type == RECORD_EXIT) {
		spawners->exits++;
		if (hash_map_get(&spawners->forks, task.tid, 0) == PINNED)
			unpin(spawners, task.tid);
		hash_map_remove(&spawners->forks, task.tid, 0);
		return;
	}
	uint32_t *forks = hash_map_slot(&spawners->forks, task.parent_tid, 0);
	if (*forks == PINNED || ++*forks < FORKS_BEFORE_PIN || !spawners->exits)
		return;
	*forks = PINNED;
	pin(spawners, task.parent_tid);
}

void spawners_deinit(struct spawners *spawners)
{
	vector_for_each(pin, &spawners->pins)
		close(pin->fd);
	vector_deinit(&spawners->pins);
	hash_map_deinit(&spawners->forks);
}
