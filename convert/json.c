/**
 * @file
 * The `json` output: one object that holds every table. Samples are written as they come, and the
 * other tables wait, in scratch files once they are large.
 */
#include <math.h>

#include "base/file.h"
#include "base/json.h"
#include "convert/writers.h"

enum {
	SPOOL_SIZE = 16 << 20
};

struct json_table {
	struct row_table handle;
	struct json_sink *sink;
	char *name;
	struct json_column {
		struct buffer key; // with the punctuation around it
		bool hex, is_json;
	} * columns;
	bool without_id;
	uint64_t rows;
	struct buffer text;
	int spool; // or -1
};

struct json_sink {
	struct row_sink sink;
	struct stream *stream;
	struct json_table *streaming; // the one whose array is open in the output
	struct string_pool names;
	VECTOR(struct json_table *) tables; // by the id of the name - 1
	struct json_strings strings;
	size_t waiting; // bytes of text in memory
	struct error *err;
};

static void add_value(struct json_sink *s, struct buffer *out, const struct value *value, bool hex)
{
	if (likely(value->kind == VALUE_INTEGER && !hex)) {
		buffer_add_signed(out, value->integer);
	} else if (value->kind == VALUE_INTEGER) {
		buffer_add_text(out, "\"0x");
		buffer_add_hex(out, value->integer);
		buffer_add_byte(out, '"');
	} else if (value->kind == VALUE_TEXT) {
		json_strings_add(&s->strings, out, value->bytes, value->size);
	} else if (value->kind == VALUE_BLOB) {
		buffer_add_byte(out, '"');
		buffer_add_hex_bytes(out, value->bytes, value->size);
		buffer_add_byte(out, '"');
	} else if (value->kind == VALUE_REAL && isfinite(value->real)) {
		buffer_printf(out, "%.17g", value->real);
	} else {
		buffer_add_text(out, "null");
	}
}

static struct error *spool(struct json_table *table)
{
	if (table->spool < 0)
		TRY(file_open_scratch(&table->spool));
	if (!file_write_all(table->spool, table->text.data, table->text.size))
		return error_errno("cannot write a scratch file in %s", file_scratch_folder());
	return NULL;
}

static void spool_largest(struct json_sink *s)
{
	struct json_table *largest = s->tables.items[0];
	vector_for_each(table, &s->tables)
		if ((*table)->text.size > largest->text.size)
			largest = *table;
	s->err = s->err ?: spool(largest);
	s->waiting -= largest->text.size;
	largest->text.size = 0;
}

static void add_row(struct row_table *handle, const struct value *values)
{
	struct json_table *table = (struct json_table *)handle;
	struct json_sink *s = table->sink;
	struct buffer *out = table == s->streaming ? &s->stream->buffer : &table->text;
	size_t start = out->size;
	if (likely(table->rows++))
		buffer_add_byte(out, ',');
	buffer_add_text(out, "\n{");
	if (!table->without_id) {
		buffer_add_text(out, "\"id\":");
		buffer_add_decimal(out, table->rows);
	}
	for (size_t i = 0; i < handle->column_count; i++) {
		buffer_add_span(out, buffer_span(&table->columns[i].key));
		if (table->columns[i].is_json && values[i].kind == VALUE_TEXT)
			buffer_add(out, values[i].bytes, values[i].size);
		else
			add_value(s, out, &values[i], table->columns[i].hex);
	}
	buffer_add_byte(out, '}');

	if (table == s->streaming)
		stream_drain(s->stream);
	else if ((s->waiting += out->size - start) >= SPOOL_SIZE)
		spool_largest(s);
}

static struct row_table *open_table(struct row_sink *sink, const struct table *definition)
{
	struct json_sink *s = (struct json_sink *)sink;
	uint32_t id = string_pool_add(&s->names, definition->name);
	if (id <= s->tables.count)
		return &s->tables.items[id - 1]->handle;

	struct json_table *table = *vector_push(&s->tables, NEW(struct json_table));
	*table = (struct json_table){ .handle = { add_row, definition->column_count },
				      .sink = s,
				      .name = mem_strdup(definition->name),
				      .columns = NEW_ARRAY(struct json_column,
							   definition->column_count),
				      .without_id = definition->without_id,
				      .spool = -1 };
	for (size_t i = 0; i < definition->column_count; i++) {
		struct json_column *column = &table->columns[i];
		if (i || !definition->without_id)
			buffer_add_byte(&column->key, ',');
		json_add_string(&column->key, definition->columns[i].name);
		buffer_add_byte(&column->key, ':');
		column->hex = definition->columns[i].hex;
		column->is_json = definition->columns[i].is_json;
	}
	return &table->handle;
}

static bool has_failed(const struct row_sink *sink)
{
	return ((const struct json_sink *)sink)->err;
}

static struct error *write_waiting_table(struct json_table *table, struct stream *stream)
{
	buffer_add_text(&stream->buffer, "],\n");
	json_add_string(&stream->buffer, table->name);
	buffer_add_text(&stream->buffer, ":[");
	if (table->spool >= 0)
		TRY(stream_add_file(stream, table->spool));
	stream_add(stream, buffer_span(&table->text));
	return NULL;
}

static void json_sink_deinit(struct json_sink *s)
{
	vector_for_each(item, &s->tables) {
		struct json_table *table = *item;
		for (size_t i = 0; i < table->handle.column_count; i++)
			buffer_deinit(&table->columns[i].key);
		free(table->columns);
		free(table->name);
		buffer_deinit(&table->text);
		file_close_at(&table->spool);
		free(table);
	}
	vector_deinit(&s->tables);
	string_pool_deinit(&s->names);
	json_strings_deinit(&s->strings);
	error_destroy(s->err);
}

struct error *json_write(struct conversion *c)
{
	CLEANUP(json_sink_deinit) struct json_sink s = { { open_table, has_failed }, &c->stream };
	for (enum table_id id = 0; id < TABLE_COUNT; id++)
		row_sink_open(&s.sink, id);
	s.streaming = s.tables.items[TABLE_SAMPLES];
	buffer_add_text(&c->stream.buffer, "{\"samples\":[");
	TRY(conversion_fill(c, &s.sink));
	TRY(TAKE(s.err));
	vector_for_each(table, &s.tables)
		if (*table != s.streaming)
			TRY(write_waiting_table(*table, &c->stream));
	buffer_add_text(&c->stream.buffer, "]}\n");
	return NULL;
}
