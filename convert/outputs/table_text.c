/**
 * @file
 * One table as text, a row a line: `csv`, and `jsonl` with --table.
 */
#include "base/csv.h"
#include "base/text.h"
#include "convert/json_value.h"
#include "convert/one_table.h"
#include "convert/writers.h"
#include "schemas/value_text.h"

struct text_writer {
	struct batch_writer writer;
	struct stream *stream;
	void (*add_heading)(struct text_writer *w); // optional
	void (*add_row)(struct text_writer *w, const struct value *values);

	VECTOR(struct column) columns; // with `id`
	bool has_id;
	uint64_t rows;
	struct arena names;
	struct buffer text, scratch;
};

static void add_csv_heading(struct text_writer *w)
{
	vector_for_each(column, &w->columns) {
		csv_add_text(&w->stream->buffer, column->name, &w->scratch);
		buffer_add_byte(&w->stream->buffer,
				column == vector_last(&w->columns) ? '\n' : ',');
	}
}

static void add_csv_row(struct text_writer *w, const struct value *values)
{
	struct buffer *out = &w->stream->buffer;
	for (size_t i = 0; i < w->columns.count; i++) {
		if (values[i].kind == VALUE_REAL) {
			text_add_exact_real(out, values[i].real);
		} else if (values[i].kind >= VALUE_TEXT) {
			w->text.size = 0;
			value_add_text(&w->text, values[i], false);
			csv_add_text(out, buffer_text(&w->text), &w->scratch);
		} else {
			value_add_text(out, values[i], w->columns.items[i].hex);
		}
		buffer_add_byte(out, i + 1 < w->columns.count ? ',' : '\n');
	}
}

static void add_json_row(struct text_writer *w, const struct value *values)
{
	struct json j = { &w->stream->buffer };
	json_begin_object(&j, NULL);
	vector_for_each(column, &w->columns)
		json_value(&j, column->name, *values++, column->hex, column->is_json);
	json_end(&j);
	json_finish(&j);
}

static struct error *write_batch(struct batch_writer *writer, const struct row_batch *batch)
{
	struct text_writer *w = (struct text_writer *)writer;
	AUTO_FREE struct value *values = NEW_ARRAY(struct value, w->columns.count);
	for (size_t index = 0, row = 0; index < batch->count; row++) {
		w->rows++;
		if (w->has_id)
			values[0] = value_int(batch->ids.count ? batch->ids.items[row] : w->rows);
		for (size_t i = w->has_id; i < w->columns.count; i++)
			values[i] = row_batch_value(batch, index++);
		w->add_row(w, values);
	}
	stream_drain(w->stream);
	return NULL;
}

static struct error *open_table(struct batch_writer *writer, const struct table *definition,
				void **opened)
{
	struct text_writer *w = *opened = writer;
	w->has_id = !definition->without_id;
	if (w->has_id)
		vector_push(&w->columns, (struct column){ "id" });
	for (size_t i = 0; i < definition->column_count; i++) {
		struct column *column = vector_push(&w->columns, definition->columns[i]);
		column->name = arena_strdup(&w->names, column->name);
	}
	if (w->add_heading)
		w->add_heading(w);
	return NULL;
}

static struct error *write_text(struct conversion *c, struct text_writer w)
{
	w.writer = (struct batch_writer){ open_table, write_batch };
	w.stream = &c->stream;
	struct error *err = one_table_write(c, &w.writer);
	vector_deinit(&w.columns);
	arena_deinit(&w.names);
	buffer_deinit(&w.text);
	buffer_deinit(&w.scratch);
	return err;
}

struct error *csv_write_table(struct conversion *c)
{
	return write_text(
		c, (struct text_writer){ .add_heading = add_csv_heading, .add_row = add_csv_row });
}

struct error *jsonl_write_table(struct conversion *c)
{
	return write_text(c, (struct text_writer){ .add_row = add_json_row });
}
