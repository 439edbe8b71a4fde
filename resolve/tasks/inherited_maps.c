#include "resolve/tasks/inherited_maps.h"

void inherited_maps_deinit(struct inherited_maps *maps)
{
	vector_for_each(inheritance, &maps->unlisted)
		address_space_deinit(&inheritance->space);
	vector_deinit(&maps->unlisted);
	hash_map_deinit(&maps->unlisted_by_process);
}

void inherited_maps_add(struct inherited_maps *maps, struct task_history *history,
			uint32_t process_id, const struct inheritance *inheritance)
{
	if (maps->row_count >= MAX_INHERITED_MAP_ROWS) {
		vector_push(&maps->unlisted,
			    (struct inheritance){ address_space_copy(&inheritance->space),
						  inheritance->fork_time });
		hash_map_set(&maps->unlisted_by_process, process_id, 0, maps->unlisted.count);
		return;
	}
	for (struct mapping mapping = { 0 }; inheritance_next(inheritance, &mapping);
	     maps->row_count++)
		vector_push(&history->maps,
			    (struct map_row){ .process_id = process_id, .mapping = mapping });
}

const struct inheritance *inherited_maps_unlisted(const struct inherited_maps *maps,
						  uint32_t process_id)
{
	uint32_t number = hash_map_get(&maps->unlisted_by_process, process_id, 0);
	return number ? &maps->unlisted.items[number - 1] : NULL;
}

bool inheritance_next(const struct inheritance *inheritance, struct mapping *mapping)
{
	const struct mapping *next = address_space_above(&inheritance->space, mapping->end);
	while (next && next->time > inheritance->fork_time)
		next = address_space_above(&inheritance->space, next->end);
	if (!next)
		return false;
	*mapping = *next;
	mapping->time = inheritance->fork_time;
	return true;
}
