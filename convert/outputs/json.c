/**
 * @file
 * The `json` output: one object that holds every table. One table at a time, `samples` first, is
 * written as its rows come. The others wait, in scratch files once they are large.
 */
#include <math.h>

#include "base/digits.h"
#include "base/file.h"
#include "base/json.h"
#include "convert/writers.h"
#include "profile/tables/row_pipe.h"

enum {
	SPOOL_SIZE = 32 << 20,
	SHORT_KEY = 32,
};

struct json_column {
	struct buffer key; // with the punctuation around it, and room to read a short one's worth
	bool hex, is_json;
};

struct json_table {
	char *name;
	struct json_column *columns;
	size_t column_count;
	size_t row_room; // enough for a row of integers
	bool without_id, has_streamed;
	uint64_t rows;
	struct buffer text;
	int spool; // or -1
};

struct json_writer {
	struct batch_writer writer;
	struct stream *stream;
	struct json_table *streaming; // the one that may add to the open array, or NULL
	VECTOR(struct json_table *) tables;
	struct json_strings strings;
	size_t waiting; // bytes of text in memory
};

static void add_other(struct json_writer *w, struct buffer *out, struct value value,
		      const struct json_column *column)
{
	if (value.kind == VALUE_TEXT && column->is_json) {
		buffer_add(out, value.bytes, value.size);
	} else if (value.kind == VALUE_TEXT) {
		json_strings_add(&w->strings, out, value.bytes, value.size);
	} else if (value.kind == VALUE_BLOB) {
		buffer_add_byte(out, '"');
		buffer_add_hex_bytes(out, value.bytes, value.size);
		buffer_add_byte(out, '"');
	} else if (value.kind == VALUE_REAL && isfinite(value.real)) {
		buffer_printf(out, "%.17g", value.real);
	} else {
		buffer_add_text(out, "null");
	}
}

#define PUT(at, literal) ((uint8_t *)mempcpy(at, literal, sizeof(literal) - 1))

static inline uint8_t *put_key(uint8_t *at, const struct buffer *key)
{
	if (unlikely(key->size > SHORT_KEY))
		return mempcpy(at, key->data, key->size);
	// A copy of a fixed size is two instructions, and one of any size is a call.
	size_t size = key->size;
	return (uint8_t *)memcpy(at, key->data, SHORT_KEY) + size;
}

static void add_rows(struct json_writer *w, struct buffer *out, const struct row_batch *batch)
{
	struct json_table *table = batch->table;
	const struct json_column *end = table->columns + table->column_count;
	for (size_t index = 0; index < batch->count;) {
		row_batch_prefetch(batch, MIN(index + 128, BATCH_VALUES - table->column_count),
				   table->column_count);
		uint8_t *at = buffer_reserve(out, table->row_room);
		at = likely(table->rows++) ? PUT(at, ",\n{") : PUT(at, "\n{");
		if (!table->without_id)
			at = digits_put_decimal(
				PUT(at, "\"id\":"),
				unlikely(batch->ids.count)
					? batch->ids.items[index / table->column_count]
					: table->rows);
		for (const struct json_column *column = table->columns; column < end;
		     column++, index++) {
			unsigned kind = batch->kinds[index];
			uint64_t word = batch->words[index];
			at = put_key(at, &column->key);
			if (likely(kind == VALUE_INTEGER && !column->hex)) {
				at = digits_put_signed(at, word);
			} else if (kind == VALUE_INTEGER) {
				at = digits_put_hex(PUT(at, "\"0x"), word);
				*at++ = '"';
			} else if (kind == VALUE_NULL) {
				at = PUT(at, "null");
			} else {
				buffer_end_at(out, at);
				add_other(w, out, row_batch_value(batch, index), column);
				at = buffer_reserve(out, table->row_room);
			}
		}
		buffer_end_at(out, PUT(at, "}"));
	}
}

static struct error *spool_largest(struct json_writer *w)
{
	struct json_table *table = w->tables.items[0];
	vector_for_each(other, &w->tables)
		if ((*other)->text.size > table->text.size)
			table = *other;
	if (table->spool < 0)
		TRY(file_open_scratch(&table->spool));
	if (!file_write_all(table->spool, table->text.data, table->text.size))
		return error_errno("cannot write a scratch file in %s", file_scratch_folder());
	w->waiting -= table->text.size;
	buffer_deinit(&table->text);
	return NULL;
}

/** Ends the open array, and starts the table's with the rows that were waiting. */
static struct error *start_streaming(struct json_writer *w, struct json_table *table)
{
	buffer_add_text(&w->stream->buffer, "],\n");
	json_add_string(&w->stream->buffer, table->name);
	buffer_add_text(&w->stream->buffer, ":[");
	if (table->spool >= 0)
		TRY(stream_add_file(w->stream, table->spool));
	stream_add(w->stream, buffer_span(&table->text));
	w->waiting -= table->text.size;
	buffer_deinit(&table->text);
	table->has_streamed = true;
	w->streaming = table;
	return NULL;
}

static struct error *write_batch(struct batch_writer *writer, const struct row_batch *batch)
{
	struct json_writer *w = (struct json_writer *)writer;
	struct json_table *table = batch->table;
	if (!w->streaming)
		TRY(start_streaming(w, table));
	if (table == w->streaming) {
		w->streaming = batch->is_last ? NULL : table;
		add_rows(w, &w->stream->buffer, batch);
		stream_send(w->stream);
		return NULL;
	}
	w->waiting -= table->text.size;
	add_rows(w, &table->text, batch);
	w->waiting += table->text.size;
	return w->waiting < SPOOL_SIZE ? NULL : spool_largest(w);
}

static struct error *open_table(struct batch_writer *writer, const struct table *definition,
				void **opened)
{
	struct json_writer *w = (struct json_writer *)writer;
	struct json_table *table = *opened = *vector_push(&w->tables, NEW(struct json_table));
	*table = (struct json_table){ .name = mem_strdup(definition->name),
				      .columns = NEW_ARRAY(struct json_column,
							   definition->column_count),
				      .column_count = definition->column_count,
				      .without_id = definition->without_id,
				      .row_room = 2 * DIGITS_ROOM + SHORT_KEY,
				      .spool = -1 };
	for (size_t i = 0; i < definition->column_count; i++) {
		struct json_column *column = &table->columns[i];
		if (i || !definition->without_id)
			buffer_add_byte(&column->key, ',');
		json_add_string(&column->key, definition->columns[i].name);
		buffer_add_byte(&column->key, ':');
		buffer_reserve(&column->key, SHORT_KEY);
		table->row_room += column->key.size + DIGITS_ROOM;
		column->hex = definition->columns[i].hex;
		column->is_json = definition->columns[i].is_json;
	}
	table->has_streamed = definition == &schema_tables[TABLE_SAMPLES];
	if (table->has_streamed)
		w->streaming = table;
	return NULL;
}

static void json_writer_deinit(struct json_writer *w)
{
	vector_for_each(item, &w->tables) {
		struct json_table *table = *item;
		for (size_t i = 0; i < table->column_count; i++)
			buffer_deinit(&table->columns[i].key);
		free(table->columns);
		free(table->name);
		buffer_deinit(&table->text);
		file_close_at(&table->spool);
		free(table);
	}
	vector_deinit(&w->tables);
	json_strings_deinit(&w->strings);
}

struct error *json_write(struct conversion *c)
{
	CLEANUP(json_writer_deinit)
	struct json_writer w = { { open_table, write_batch }, &c->stream };
	buffer_add_text(&c->stream.buffer, "{\"samples\":[");
	stream_write_in_place(&c->stream); // the rows already have a thread of their own
	struct row_sink *sink = row_pipe_create(&w.writer);
	struct error *err = conversion_fill(c, sink);
	TRY(error_first(err, row_pipe_finish(sink)));
	vector_for_each(table, &w.tables)
		if (!(*table)->has_streamed)
			TRY(start_streaming(&w, *table));
	buffer_add_text(&c->stream.buffer, "]}\n");
	return NULL;
}
