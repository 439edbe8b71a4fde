/**
 * @file
 * Pointers by id, where ids come and go. Memory follows the entries, not the highest id.
 * A zeroed table is empty.
 */
#pragma once

#include "base/hash_map.h"
#include "base/vector.h"

struct id_entry {
	uint32_t id;
	void *item;
};

struct id_table {
	VECTOR(struct id_entry) entries; // in order of arrival, until one is removed
	struct hash_map numbers;	 // by id: the entry's index, plus 1
};

/** The id's item, or NULL. */
static inline void *id_table_get(const struct id_table *table, uint32_t id)
{
	uint32_t number = hash_map_get(&table->numbers, id, 0);
	return number ? table->entries.items[number - 1].item : NULL;
}

/** The id must be new. Returns the item. */
void *id_table_add(struct id_table *table, uint32_t id, void *item);

/** Returns the item that the id had, or NULL. The last entry takes its place. */
void *id_table_remove(struct id_table *table, uint32_t id);

/** The items stay the caller's. */
void id_table_deinit(struct id_table *table);
