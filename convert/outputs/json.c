/**
 * @file
 * The `json` output: one object that holds every table. One table at a time, `samples` first, is
 * written as its rows come. The others wait, in scratch files once they are large.
 */
#include "base/file.h"
#include "base/json_rows.h"
#include "convert/json_value.h"
#include "convert/writers.h"
#include "profile/tables/row_pipe.h"

enum {
	SPOOL_SIZE = 32 << 20
};

struct json_column {
	bool hex, is_json;
};

struct json_table {
	char *name;
	struct json_column *columns;
	size_t column_count;
	struct json_shape shape;
	struct json elements; // its rows, wherever they go at the moment
	bool without_id, has_streamed;
	uint64_t rows;
	struct buffer text;
	int spool; // or -1
};

struct json_writer {
	struct batch_writer writer;
	struct stream *stream;
	struct json document;
	struct json_table *streaming; // the one that may add to the open array, or NULL
	VECTOR(struct json_table *) tables;
	size_t waiting; // bytes of text in memory
};

static void add_rows(struct buffer *out, const struct row_batch *batch)
{
	struct json_table *table = batch->table;
	const struct json_column *end = table->columns + table->column_count;
	struct json *j = &table->elements;
	j->out = out;
	for (size_t index = 0; index < batch->count;) {
		row_batch_prefetch(batch, MIN(index + 128, BATCH_VALUES - table->column_count),
				   table->column_count);
		const struct buffer *key = table->shape.keys.items;
		uint8_t *at = json_row_begin(j, &table->shape);
		table->rows++;
		if (!table->without_id)
			at = json_row_int(json_row_key(at, key++),
					  unlikely(batch->ids.count)
						  ? batch->ids.items[index / table->column_count]
						  : table->rows);
		for (const struct json_column *column = table->columns; column < end;
		     column++, index++) {
			unsigned kind = batch->kinds[index];
			uint64_t word = batch->words[index];
			at = json_row_key(at, key++);
			if (likely(kind == VALUE_INTEGER && !column->hex)) {
				at = json_row_int(at, word);
			} else if (kind == VALUE_INTEGER) {
				at = json_row_hex(at, word);
			} else if (kind == VALUE_NULL) {
				at = json_row_null(at);
			} else {
				json_row_pause(j, at);
				json_value(j, NULL, row_batch_value(batch, index), column->hex,
					   column->is_json);
				at = json_row_resume(j, &table->shape);
			}
		}
		json_row_end(j, at);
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
	json_end(&w->document);
	json_break(&w->document);
	json_key(&w->document, table->name);
	json_begin_array(&w->document, NULL);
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
		add_rows(&w->stream->buffer, batch);
		stream_send(w->stream);
		return NULL;
	}
	w->waiting -= table->text.size;
	add_rows(&table->text, batch);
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
				      .spool = -1 };
	if (!definition->without_id)
		json_shape_add_key(&table->shape, "id");
	for (size_t i = 0; i < definition->column_count; i++) {
		struct json_column *column = &table->columns[i];
		json_shape_add_key(&table->shape, definition->columns[i].name);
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
		json_shape_deinit(&table->shape);
		free(table->columns);
		free(table->name);
		buffer_deinit(&table->text);
		file_close_at(&table->spool);
		free(table);
	}
	vector_deinit(&w->tables);
}

struct error *json_write(struct conversion *c)
{
	CLEANUP(json_writer_deinit)
	struct json_writer w = { { open_table, write_batch }, &c->stream, { &c->stream.buffer } };
	json_begin_object(&w.document, NULL);
	json_begin_array(&w.document, "samples");
	stream_write_in_place(&c->stream); // the rows already have a thread of their own
	struct row_sink *sink = row_pipe_create(&w.writer);
	struct error *err = conversion_fill(c, sink);
	TRY(error_first(err, row_pipe_finish(sink)));
	vector_for_each(table, &w.tables)
		if (!(*table)->has_streamed)
			TRY(start_streaming(&w, *table));
	json_end(&w.document);
	json_end(&w.document);
	json_finish(&w.document);
	return NULL;
}
