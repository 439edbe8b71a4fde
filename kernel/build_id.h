/**
 * @file
 * The id that a linker gives to a binary, as the kernel and perf report it: at most 20 bytes.
 */
#pragma once

#include <string.h>

#include "base/compiler.h"

struct build_id {
	uint8_t size;	   // 0 when there is none
	uint8_t bytes[20]; // zero beyond `size`
};

static inline struct build_id build_id_of(const void *bytes, size_t size)
{
	struct build_id id = { .size = MIN(size, sizeof(id.bytes)) };
	if (size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

/** Older perf padded short ids with zeros and lost their size, so sizes are not compared. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}
