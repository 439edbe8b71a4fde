#include "resolve/archive/held_records.h"

static size_t held_size(const struct record *record)
{
	return sizeof(struct held_record) + record->size + record->chain.size;
}

void held_records_add(struct held_records *held, const struct record *record,
		      const struct join_proposal *proposal)
{
	struct held_record *copy = mem_alloc(held_size(record));
	*copy = (struct held_record){ .record = *record, .is_proposed = proposal };
	if (proposal)
		copy->proposal = *proposal;
	if (record->size)
		copy->record.bytes = memcpy(copy->bytes, record->bytes, record->size);
	if (record->chain.data)
		copy->record.chain.data =
			memcpy(copy->bytes + record->size, record->chain.data, record->chain.size);
	*(held->first ? &held->last->next : &held->first) = copy;
	held->last = copy;
	held->size += held_size(record);
}

struct held_record *held_records_take(struct held_records *held)
{
	struct held_record *first = held->first;
	held->first = first->next;
	held->size -= held_size(&first->record);
	return first;
}

void held_records_deinit(struct held_records *held)
{
	while (held->first)
		free(held_records_take(held));
}
