/**
 * @file
 * The layouts of tracepoints, and the fields of their samples.
 *
 * A trace's tracing data is parsed once, when the trace is opened. After that a field costs a
 * bounds check and a load. The formats are not given to libtraceevent, which one flipped bit can
 * crash. A set owns all that it points to, and is read-only, and so thread-safe, once parsed.
 */
#pragma once

#include "kernel/event.h"

enum {
	MAX_TRACEPOINT_FIELDS = 500
};

struct tracepoint_field {
	const char *name; // any bytes but white space, and perhaps the same as another field's
	enum {
		FIELD_INTEGER, // or a pointer
		FIELD_TEXT,
		FIELD_BYTES, // an array of bytes, or a structure
		FIELD_ARRAY, // of integers wider than a byte
	} kind;
	enum {
		FIELD_IN_PLACE,
		FIELD_AT_END,	// it takes the rest of the data
		FIELD_DATA_LOC, // a word here holds its size and its offset
		FIELD_REL_LOC,	// likewise, counted from the end of that word
	} place;
	uint32_t offset, size;
	uint8_t item_size; // of the integer, or of each item: 1, 2, 4 or 8
	bool is_signed;
	bool is_pointer;
	bool big_endian;
};

struct tracepoint {
	const char *system, *name;
	uint64_t id;			       // its events' attr.config
	const struct tracepoint_field *fields; // without the `common_` ones that all begin with
	uint32_t field_count;
	uint8_t long_size;
	const char *print_format; // what follows "print fmt: ", or ""
};

/** A zeroed set is empty. */
struct tracepoints {
	VECTOR(struct tracepoint) all;
	struct hash_map by_id;
	VECTOR(const char *) texts; // constant strings of the kernel, which fields may point to
	struct hash_map texts_by_address;
	struct arena arena;
};

/** Fills an empty set from perf's TRACING_DATA. On failure it holds the formats that were sound. */
MUST_CHECK struct error *tracepoints_parse(struct tracepoints *set, struct span tracing_data);

void tracepoints_deinit(struct tracepoints *set);

/** NULL if the event is no tracepoint, or if its format is missing. */
const struct tracepoint *tracepoints_find(const struct tracepoints *set, const struct event *event);

/** The constant string at an address of the recorded kernel, or NULL. */
const char *tracepoints_kernel_text(const struct tracepoints *set, uint64_t address);

/** The first field of that name, or NULL. */
const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tracepoint,
						     const char *name);

/**
 * The field's bytes in a sample's raw data; text stops ahead of its NUL. The span's `data` is NULL
 * if the sample is too short to hold them.
 */
struct span tracepoint_field_bytes(const struct tracepoint_field *field, struct span raw);

/** The integer or the array item at `at`, which is among the field's bytes. */
static inline int64_t tracepoint_field_item(const struct tracepoint_field *field, const uint8_t *at)
{
	uint64_t value = field->item_size == 8	 ? load_u64(at, field->big_endian)
			 : field->item_size == 4 ? load_u32(at, field->big_endian)
			 : field->item_size == 2 ? load_u16(at, field->big_endian)
						 : *at;
	unsigned spare = 64 - 8 * field->item_size;
	return field->is_signed ? (int64_t)(value << spare) >> spare : (int64_t)value;
}

/** Reads an integer, whose index is 0, or an array's item. False if the sample does not have it. */
static inline bool tracepoint_field_integer(const struct tracepoint_field *field, struct span raw,
					    size_t index, int64_t *value)
{
	struct span bytes = tracepoint_field_bytes(field, raw);
	if (index >= bytes.size || (index + 1) * field->item_size > bytes.size)
		return false;
	*value = tracepoint_field_item(field, bytes.data + index * field->item_size);
	return true;
}
