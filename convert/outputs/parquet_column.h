/**
 * @file
 * One column of a Parquet file: gathers a row group's values, and encodes them as a column chunk.
 *
 * A chunk is one data page, after a dictionary page if it has one. Integers that ascend, or are
 * mostly distinct, are stored as differences, and all other values through a dictionary. Packed
 * numbers take whole bytes, since zstd finds no repeats among values that straddle them.
 */
#pragma once

#include <zstd.h>

#include "base/string_pool.h"
#include "convert/outputs/thrift.h"
#include "profile/tables/row_pipe.h"

/** Set `name`, `kind` and `key_base`, and zero the rest. */
struct parquet_column {
	char *name;	   // owned
	unsigned kind;	   // of its values, as in struct value; any of them may be NULL instead
	uint64_t key_base; // is added to each integer

	// Of the row group under way.
	size_t rows;
	VECTOR(uint64_t) words; // those that are not NULL; for text and blobs, ids in `strings`
	struct buffer nulls;	// a bit for each row, up to the last that is NULL
	struct string_pool strings;
	size_t string_bytes;
};

/** What the columns of all files share. One thread uses it, and zeroed it is ready. */
struct parquet_encoder {
	ZSTD_CCtx *zstd;
	struct buffer page, compressed;
	struct hash_map numbers;	 // of the dictionary's entries, from 1
	VECTOR(uint32_t) direct_numbers; // the same, by their distance from the least
	VECTOR(uint64_t) dictionary;	 // of integers or reals
};

/** Takes every `step`th value of a batch, from `first` on. Fails on a value of another kind. */
MUST_CHECK struct error *parquet_column_add(struct parquet_column *column,
					    const struct row_batch *batch, size_t first,
					    size_t step);

/** Takes the ids of a batch's rows, which follow `rows_before` others. */
void parquet_column_add_ids(struct parquet_column *column, const struct row_batch *batch,
			    size_t rows, uint64_t rows_before);

/** The memory that its values take. */
size_t parquet_column_size(const struct parquet_column *column);

/**
 * Moves the values into a chunk at the end of `out`, which starts at `out_offset` in the file, and
 * adds its ColumnChunk to `footer`. Returns the chunk's size before compression.
 */
uint64_t parquet_column_flush(struct parquet_column *column, struct parquet_encoder *encoder,
			      struct buffer *out, uint64_t out_offset, struct thrift *footer);

/** Adds its SchemaElement to a footer. */
void parquet_column_describe(const struct parquet_column *column, struct thrift *t);

/** Between row groups: gives back the memory that is kept for the next. */
void parquet_column_shrink(struct parquet_column *column);

void parquet_column_deinit(struct parquet_column *column);
void parquet_encoder_deinit(struct parquet_encoder *encoder);
