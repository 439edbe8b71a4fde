/**
 * @file
 * One table as the bytes of a Parquet file, which come in order and need no seeking:
 *
 *	"PAR1", row groups of a chunk for each column, FileMetaData, its size, "PAR1"
 */
#pragma once

#include "convert/outputs/parquet_column.h"

struct parquet_file {
	VECTOR(struct parquet_column) columns;
	bool has_id; // as its first column, which batches leave out
	uint64_t key_base;
	uint64_t rows, size; // so far
	size_t waiting;	     // bytes of the values that are not yet in a row group
	size_t group_count;
	struct buffer groups; // their RowGroup structures
};

/** `key_base` is added to `id`, and to each column that refers to one. */
void parquet_file_init(struct parquet_file *file, const struct table *table, uint64_t key_base);
void parquet_file_deinit(struct parquet_file *file);

MUST_CHECK struct error *parquet_file_add(struct parquet_file *file, const struct row_batch *batch);

/** Whether enough rows wait to make a row group. */
bool parquet_file_is_due(const struct parquet_file *file);

/** Adds the file's next bytes to `out`: a row group of the rows that wait, if any do. */
void parquet_file_flush(struct parquet_file *file, struct parquet_encoder *encoder,
			struct buffer *out);

/** After a flush: gives back the memory that is kept for the next row group. */
void parquet_file_shrink(struct parquet_file *file);

/** Adds all the remaining bytes. */
void parquet_file_finish(struct parquet_file *file, struct parquet_encoder *encoder,
			 struct buffer *out);
