/**
 * @file
 * A set of small integers, a bit for each. A zeroed set is empty, and vector_deinit() releases it.
 */
#pragma once

#include "base/vector.h"

typedef VECTOR(uint64_t) id_set;

static inline bool id_set_has(const id_set *set, uint64_t id)
{
	return id / 64 < set->count && set->items[id / 64] & BIT(id % 64);
}

static inline void id_set_add(id_set *set, uint64_t id)
{
	*vector_at(set, id / 64) |= BIT(id % 64);
}

static inline void id_set_remove(id_set *set, uint64_t id)
{
	if (id_set_has(set, id))
		set->items[id / 64] &= ~BIT(id % 64);
}
