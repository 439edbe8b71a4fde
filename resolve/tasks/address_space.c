#include "resolve/tasks/address_space.h"

static struct mapping_list *own_list(struct address_space *space)
{
	struct mapping_list *shared = space->list;
	if (shared && shared->references == 1)
		return shared;
	space->list = NEW(struct mapping_list);
	space->list->references = 1;
	if (shared) {
		shared->references--;
		vector_for_each(mapping, &shared->sorted)
			vector_push(&space->list->sorted, *mapping);
	}
	return space->list;
}

void address_space_map(struct address_space *space, const struct mapping *mapping,
		       uint64_t new_version)
{
	if (mapping->start >= mapping->end)
		return;
	struct mapping_list *list = own_list(space);
	size_t count = list->sorted.count;
	vector_reserve(&list->sorted, count + 2);
	struct mapping *sorted = list->sorted.items;
	size_t first = BISECT(sorted, count, m, m->end <= mapping->start);
	size_t after = BISECT(sorted, count, m, m->start < mapping->end);

	struct mapping pieces[3];
	size_t piece_count = 0;
	if (first < after && sorted[first].start < mapping->start) {
		pieces[piece_count] = sorted[first];
		pieces[piece_count++].end = mapping->start;
	}
	if (mapping->binary)
		pieces[piece_count++] = *mapping;
	if (first < after && sorted[after - 1].end > mapping->end) {
		struct mapping *right = &pieces[piece_count++];
		*right = sorted[after - 1];
		right->file_offset += mapping->end - right->start;
		right->start = mapping->end;
	}
	memmove(sorted + first + piece_count, sorted + after, (count - after) * sizeof(*sorted));
	memcpy(sorted + first, pieces, piece_count * sizeof(*sorted));
	list->sorted.count = first + piece_count + count - after;
	space->version = new_version;
}

struct address_space address_space_copy(const struct address_space *space)
{
	if (space->list)
		space->list->references++;
	return *space;
}

void address_space_deinit(struct address_space *space)
{
	if (space->list && !--space->list->references) {
		vector_deinit(&space->list->sorted);
		free(space->list);
	}
	*space = (struct address_space){ 0 };
}
