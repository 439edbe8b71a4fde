#include "base/vector.h"

#include <string.h>

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	*capacity = MAX(needed, 2 * *capacity + 4);
	return mem_resize(items, *capacity, item_size);
}

void *vector_zero_extend(void *items, size_t *count, size_t *capacity, size_t needed,
			 size_t item_size)
{
	if (needed > *capacity)
		items = vector_grow(items, capacity, needed, item_size);
	memset((char *)items + *count * item_size, 0, (needed - *count) * item_size);
	*count = needed;
	return items;
}
