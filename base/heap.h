/**
 * @file
 * A binary min-heap in a vector, whose first item is its least.
 *
 * `precedes` takes pointers to two items and is a strict order. These are macros so that it is
 * inlined: the merges of records call them once for each record.
 */
#pragma once

#include <assert.h>

#include "base/vector.h"

#define heap_push(v, item, precedes)                                                       \
	do {                                                                               \
		__typeof__(*(v)->items) new_ = (item);                                     \
		vector_push(v, new_);                                                      \
		__auto_type heap_ = (v)->items;                                            \
		size_t at_ = (v)->count - 1;                                               \
		for (; at_ && precedes(&new_, &heap_[(at_ - 1) / 2]); at_ = (at_ - 1) / 2) \
			heap_[at_] = heap_[(at_ - 1) / 2];                                 \
		heap_[at_] = new_;                                                         \
	} while (0)

/** Does the work of a pop and a push in one pass. */
#define heap_replace_first(v, item, precedes)                                        \
	do {                                                                         \
		__typeof__(*(v)->items) new_ = (item);                               \
		__auto_type heap_ = (v)->items;                                      \
		size_t at_ = 0, count_ = (v)->count;                                 \
		for (size_t child_; (child_ = 2 * at_ + 1) < count_; at_ = child_) { \
			child_ += child_ + 1 < count_ &&                             \
				  precedes(&heap_[child_ + 1], &heap_[child_]);      \
			if (!precedes(&heap_[child_], &new_))                        \
				break;                                               \
			heap_[at_] = heap_[child_];                                  \
		}                                                                    \
		heap_[at_] = new_;                                                   \
	} while (0)

#define heap_remove_first(v, precedes)                                     \
	do {                                                               \
		assert((v)->count);                                        \
		heap_replace_first(v, (v)->items[--(v)->count], precedes); \
	} while (0)
