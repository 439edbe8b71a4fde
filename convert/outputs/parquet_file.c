#include "convert/outputs/parquet_file.h"

#include <inttypes.h>

#include "base/version.h"

#define MAGIC "PAR1"

enum {
	GROUP_ROWS = 120000, // with one more batch, a column still fits a megabyte
	GROUP_BYTES = 32 << 20,
	TYPE_DEFINED_ORDER = 1,
};

static unsigned kind_of(const struct column *column)
{
	return !strcmp(column->type, "INTEGER") ? VALUE_INTEGER
	       : !strcmp(column->type, "REAL")	? VALUE_REAL
	       : !strcmp(column->type, "TEXT")	? VALUE_TEXT
						: VALUE_BLOB;
}

void parquet_file_init(struct parquet_file *file, const struct table *table, uint64_t key_base)
{
	*file = (struct parquet_file){ .has_id = !table->without_id, .key_base = key_base };
	if (file->has_id)
		vector_push(&file->columns,
			    (struct parquet_column){ mem_strdup("id"), VALUE_INTEGER, key_base });
	for (const struct column *c = table->columns; c < table->columns + table->column_count; c++)
		vector_push(&file->columns,
			    (struct parquet_column){ mem_strdup(c->name), kind_of(c),
						     c->references ? key_base : 0 });
}

void parquet_file_deinit(struct parquet_file *file)
{
	vector_for_each(column, &file->columns)
		parquet_column_deinit(column);
	vector_deinit(&file->columns);
	buffer_deinit(&file->groups);
}

struct error *parquet_file_add(struct parquet_file *file, const struct row_batch *batch)
{
	size_t width = file->columns.count - file->has_id, rows = batch->count / width;
	if (!rows)
		return NULL;
	if (file->has_id)
		parquet_column_add_ids(file->columns.items, batch, rows, file->rows);
	for (size_t i = 0; i < width; i++)
		TRY(parquet_column_add(&file->columns.items[file->has_id + i], batch, i, width));
	file->rows += rows;
	file->waiting = 0;
	vector_for_each(column, &file->columns)
		file->waiting += parquet_column_size(column);
	return NULL;
}

bool parquet_file_is_due(const struct parquet_file *file)
{
	return file->columns.items->rows >= GROUP_ROWS || file->waiting >= GROUP_BYTES;
}

void parquet_file_flush(struct parquet_file *file, struct parquet_encoder *encoder,
			struct buffer *out)
{
	uint64_t out_offset = file->size - out->size; // it wraps if `out` holds other bytes
	if (!file->size)
		buffer_add_text(out, MAGIC);
	size_t rows = file->columns.items->rows;
	if (rows) {
		struct thrift t = { &file->groups };
		uint64_t plain_size = 0;
		thrift_begin(&t, THRIFT_ELEMENT);
		thrift_list(&t, 1, THRIFT_STRUCT, file->columns.count);
		vector_for_each(column, &file->columns)
			plain_size += parquet_column_flush(column, encoder, out, out_offset, &t);
		thrift_i64(&t, 2, plain_size);
		thrift_i64(&t, 3, rows);
		thrift_end(&t);
		file->group_count++;
	}
	file->size = out_offset + out->size;
	file->waiting = 0;
}

void parquet_file_shrink(struct parquet_file *file)
{
	vector_for_each(column, &file->columns)
		parquet_column_shrink(column);
}

static void add_schema(struct thrift *t, const struct parquet_file *file)
{
	thrift_list(t, 2, THRIFT_STRUCT, 1 + file->columns.count);
	thrift_begin(t, THRIFT_ELEMENT);
	thrift_string(t, 4, "schema");
	thrift_i32(t, 5, file->columns.count); // its children
	thrift_end(t);
	vector_for_each(column, &file->columns)
		parquet_column_describe(column, t);
}

static void add_property(struct thrift *t, const char *key, uint64_t value)
{
	AUTO_FREE char *text = mem_printf("%" PRIu64, value);
	thrift_begin(t, THRIFT_ELEMENT);
	thrift_string(t, 1, key);
	thrift_string(t, 2, text);
	thrift_end(t);
}

void parquet_file_finish(struct parquet_file *file, struct parquet_encoder *encoder,
			 struct buffer *out)
{
	parquet_file_flush(file, encoder, out);
	size_t start = out->size;
	struct thrift t = { out };
	thrift_begin(&t, THRIFT_ELEMENT);
	thrift_i32(&t, 1, 1); // the format's version
	add_schema(&t, file);
	thrift_i64(&t, 3, file->rows);
	thrift_list(&t, 4, THRIFT_STRUCT, file->group_count);
	buffer_add_span(out, buffer_span(&file->groups));
	thrift_list(&t, 5, THRIFT_STRUCT, 2);
	add_property(&t, "xtr.schema_version", SCHEMA_VERSION);
	add_property(&t, "xtr.key_base", file->key_base);
	thrift_string(&t, 6, "xconv version " XTR_VERSION);
	// Without an order for each column, readers ignore its bounds.
	thrift_list(&t, 7, THRIFT_STRUCT, file->columns.count);
	for (size_t i = 0; i < file->columns.count; i++)
		thrift_choice(&t, THRIFT_ELEMENT, TYPE_DEFINED_ORDER);
	thrift_end(&t);
	buffer_add_u32(out, out->size - start, false);
	buffer_add_text(out, MAGIC);
}
