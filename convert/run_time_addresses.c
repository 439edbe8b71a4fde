#include "convert/run_time_addresses.h"

enum {
	MOST_ANCESTORS = 64 // a database may make a process its own
};

/** A trace that is being read has no dsos for its maps yet, so paths stand for them. */
static void list_new_maps(struct run_time_addresses *a)
{
	struct profile *profile = a->profile;
	for (; a->maps_listed < profile->tasks.maps.count; a->maps_listed++) {
		const struct map_row *map = &profile->tasks.maps.items[a->maps_listed];
		if (!map->dso_id && !map->mapping.binary)
			continue;
		const char *path = map->dso_id
					   ? profile->dsos.items[map->dso_id].path
					   : profile_text(profile, map->mapping.binary->file.path);
		uint32_t *number =
			hash_map_slot(&a->list_numbers, (uintptr_t)path, map->process_id);
		*number = *number ?: a->lists.count + 1;
		__auto_type list = vector_at(&a->lists, *number - 1);
		vector_push(list, a->maps_listed);
	}
}

/** Unless `ip` is 0, a mapping that holds it goes before a later one. */
static const struct mapping *find_mapping(const struct run_time_addresses *a, uint32_t process_id,
					  uint64_t time, const struct frame_row *frame, uint64_t ip)
{
	const char *path = a->profile->dsos.items[frame->dso_id].path;
	uint32_t number = hash_map_get(&a->list_numbers, (uintptr_t)path, process_id);
	if (!number)
		return NULL;
	const struct map_row *maps = a->profile->tasks.maps.items;
	__auto_type list = &a->lists.items[number - 1];
	size_t count = BISECT(list->items, list->count, id, maps[*id].mapping.time <= time);
	const struct mapping *latest = NULL;
	while (count--) {
		const struct mapping *mapping = &maps[list->items[count]].mapping;
		uint64_t size = mapping->end - mapping->start;
		if (frame->address - mapping->file_offset >= size)
			continue;
		if (!ip || ip - mapping->start < size)
			return mapping;
		latest = latest ?: mapping;
	}
	return latest;
}

uint64_t run_time_address(struct run_time_addresses *a, const struct sample *sample,
			  const struct frame_row *frame)
{
	const struct task_history *tasks = &a->profile->tasks;
	enum binary_kind kind = a->profile->dsos.items[frame->dso_id].kind;
	if (!frame->dso_id || !binary_has_offsets(&(struct binary){ .kind = kind }))
		return frame->address;
	list_new_maps(a);
	uint64_t time = sample->time == NO_TIME ? UINT64_MAX : sample->time;
	uint32_t leaf = a->profile->stacks.items[sample->stack_id].frame_id;
	bool is_leaf_file = a->profile->frames.items[leaf].dso_id == frame->dso_id;
	uint64_t ip = sample->has_ip && is_leaf_file ? sample->ip : 0;
	uint32_t process_id = tasks->threads.items[sample->thread_id].process_id;
	// What a process inherited may have rows only under its parent.
	for (int i = 0; process_id && i < MOST_ANCESTORS; i++) {
		const struct mapping *mapping = find_mapping(a, process_id, time, frame, ip);
		if (mapping)
			return frame->address - mapping->file_offset + mapping->start;
		const struct process_row *process = &tasks->processes.items[process_id];
		time = process->start_time ?: time;
		process_id = process->parent_id;
	}
	return frame->address;
}

void run_time_addresses_deinit(struct run_time_addresses *a)
{
	hash_map_deinit(&a->list_numbers);
	vector_for_each(list, &a->lists)
		vector_deinit(list);
	vector_deinit(&a->lists);
}
