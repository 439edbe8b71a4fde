/**
 * @file
 * Typed arrays that grow. A zeroed vector is empty; growing moves the items.
 */
#pragma once

#include "base/memory.h"

#define VECTOR(...)                 \
	struct {                    \
		__VA_ARGS__ *items; \
		size_t count;       \
		size_t capacity;    \
	}

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size);
void *vector_zero_extend(void *items, size_t *count, size_t *capacity, size_t needed,
			 size_t item_size);

/** Makes room for `needed` items in all. */
#define vector_reserve(v, needed)                     \
	((void)(unlikely((needed) > (v)->capacity) && \
		((v)->items =                         \
			 vector_grow((v)->items, &(v)->capacity, needed, sizeof(*(v)->items)))))

/** Appends an item, whose expression must not use the vector, and returns a pointer to it. */
#define vector_push(v, ...)                             \
	({                                              \
		vector_reserve(v, (v)->count + 1);      \
		(v)->items[(v)->count] = (__VA_ARGS__); \
		&(v)->items[(v)->count++];              \
	})

/** Points to an item, first appending zeroed ones until it exists: a table keyed by small ids. */
#define vector_at(v, index)                                                                      \
	({                                                                                       \
		size_t index_ = (index);                                                         \
		if (unlikely(index_ >= (v)->count))                                              \
			(v)->items = vector_zero_extend((v)->items, &(v)->count, &(v)->capacity, \
							index_ + 1, sizeof(*(v)->items));        \
		&(v)->items[index_];                                                             \
	})

#define vector_last(v) (&(v)->items[(v)->count - 1])

#define vector_sort(v, compare) \
	((v)->count > 1 ? qsort((v)->items, (v)->count, sizeof(*(v)->items), compare) : (void)0)

#define vector_for_each(item, v) \
	for (__auto_type item = (v)->items; item && item < (v)->items + (v)->count; item++)

#define vector_deinit(v) (free((v)->items), (v)->items = NULL, (v)->count = (v)->capacity = 0)

/** For a local: `AUTO_VECTOR(int) numbers = { 0 };`. The items are a vector's first member. */
#define AUTO_VECTOR(...) AUTO_FREE VECTOR(__VA_ARGS__)

/**
 * The number of leading items for which `condition` holds, by bisection. The condition sees each
 * candidate through the pointer `item`.
 */
#define BISECT(items, count, item, condition)                             \
	({                                                                \
		size_t low_ = 0, high_ = (count);                         \
		while (low_ < high_) {                                    \
			size_t middle_ = low_ + (high_ - low_) / 2;       \
			__typeof__(&(items)[0]) item = &(items)[middle_]; \
			if (condition)                                    \
				low_ = middle_ + 1;                       \
			else                                              \
				high_ = middle_;                          \
		}                                                         \
		low_;                                                     \
	})
