/**
 * @file
 * The id that a linker gives to a binary, as the kernel and perf report it: at most 20 bytes.
 */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/cursor.h"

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

/** Takes as many pairs of hex digits as there are. NULL gives no id. */
static inline struct build_id build_id_from_hex(const char *hex)
{
	struct build_id id = { 0 };
	size_t size = hex ? strspn(hex, "0123456789abcdefABCDEF") / 2 : 0;
	for (; id.size < MIN(size, sizeof(id.bytes)); hex += 2)
		id.bytes[id.size++] = strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	return id;
}

/** Older perf padded short ids with zeros and lost their size, so sizes are not compared. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

/** The body of the first GNU build id among ELF notes that are aligned to 4 or 8, or no bytes. */
struct span build_id_find_note(struct cursor notes, uint64_t align);
