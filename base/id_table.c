#include "base/id_table.h"

void *id_table_add(struct id_table *table, uint32_t id, void *item)
{
	vector_push(&table->entries, (struct id_entry){ id, item });
	hash_map_set(&table->numbers, id, 0, table->entries.count);
	return item;
}

void *id_table_remove(struct id_table *table, uint32_t id)
{
	uint32_t number = hash_map_get(&table->numbers, id, 0);
	if (!number)
		return NULL;
	struct id_entry *entry = &table->entries.items[number - 1];
	void *item = entry->item;
	*entry = table->entries.items[--table->entries.count];
	hash_map_set(&table->numbers, entry->id, 0, number);
	hash_map_remove(&table->numbers, id, 0);
	return item;
}

void id_table_deinit(struct id_table *table)
{
	vector_deinit(&table->entries);
	hash_map_deinit(&table->numbers);
}
