/**
 * @file
 * A row sink that gathers each table's rows into batches, and has them written on another thread.
 */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "schemas/table.h"

enum {
	BATCH_VALUES = 1 << 14
};

/** Rows end to end. It is smaller than struct value, since it travels between cores. */
struct row_batch {
	void *table; // the writer's
	size_t count;
	bool is_last;	    // of its table; the last may also come unannounced
	uint64_t constants; // a bit for each column that has one integer, or NULL, in every row
	struct buffer bytes;
	VECTOR(uint64_t) ids;	      // of each row, unless they just go on counting
	uint64_t words[BATCH_VALUES]; // for text and blobs, an offset in `bytes` and then a size
	uint8_t kinds[BATCH_VALUES];
};

static inline struct value row_batch_value(const struct row_batch *batch, size_t index)
{
	struct value value = { .kind = batch->kinds[index], .integer = batch->words[index] };
	if (value.kind >= VALUE_TEXT) {
		value.size = (uint32_t)batch->words[index];
		value.bytes = batch->bytes.data + (batch->words[index] >> 32);
	}
	return value;
}

/** Starts to fetch values, which the core that made them still has. */
static inline void row_batch_prefetch(const struct row_batch *batch, size_t first, size_t count)
{
	for (size_t i = first; i < first + count; i += CACHE_LINE / sizeof(*batch->words)) {
		PREFETCH(&batch->words[i]);
		PREFETCH(&batch->kinds[i]);
	}
}

/** The two are never called at once, nor after one has failed. */
struct batch_writer {
	/** Leaves `*table` NULL if its rows are not wanted. */
	struct error *(*open)(struct batch_writer *writer, const struct table *definition,
			      void **table);
	struct error *(*write)(struct batch_writer *writer, const struct row_batch *batch);
};

/** A full batch holds a multiple of this many rows, where a row is short enough. */
enum {
	BATCH_ROW_UNIT = 128
};

struct row_sink *row_pipe_create(struct batch_writer *writer);

struct batch_writer *row_pipe_writer(const struct row_sink *sink);

/** Writes the last rows and destroys the sink. Returns the writer's first failure. */
MUST_CHECK struct error *row_pipe_finish(struct row_sink *sink);
