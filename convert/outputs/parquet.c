/**
 * @file
 * The `parquet` output: a folder with a file for each table, or one table as one file.
 */
#include <sys/random.h>

#include "base/text.h"
#include "convert/one_table.h"
#include "convert/outputs/parquet_file.h"
#include "convert/writers.h"

#define ENDING ".parquet"

enum {
	MAX_WAITING = 64 << 20 // in all tables, of which there may be thousands
};

struct parquet_table {
	struct parquet_file file;
	char *name;
	size_t number; // in the folder
};

struct parquet_writer {
	struct batch_writer writer;
	struct output_folder *folder; // or NULL, and the only table goes to the stream
	struct stream *stream;
	uint64_t key_base;
	VECTOR(struct parquet_table *) tables;
	size_t waiting;
	struct parquet_encoder encoder;
	struct buffer bytes;
};

static struct error *send_bytes(struct parquet_writer *w, const struct parquet_table *table)
{
	struct span bytes = buffer_span(&w->bytes);
	w->bytes.size = 0;
	if (w->folder)
		return output_folder_append(w->folder, table->number, bytes);
	stream_add(w->stream, bytes);
	return NULL;
}

static struct error *flush_table(struct parquet_writer *w, struct parquet_table *table)
{
	w->waiting -= table->file.waiting;
	parquet_file_flush(&table->file, &w->encoder, &w->bytes);
	return send_bytes(w, table);
}

static struct error *flush_largest(struct parquet_writer *w)
{
	struct parquet_table *largest = w->tables.items[0];
	vector_for_each(table, &w->tables)
		if ((*table)->file.waiting > largest->file.waiting)
			largest = *table;
	TRY(flush_table(w, largest));
	parquet_file_shrink(&largest->file);
	return NULL;
}

static struct error *write_batch(struct batch_writer *writer, const struct row_batch *batch)
{
	struct parquet_writer *w = (struct parquet_writer *)writer;
	struct parquet_table *table = batch->table;
	w->waiting -= table->file.waiting;
	TRY(error_prefix(parquet_file_add(&table->file, batch), "table %s", table->name));
	w->waiting += table->file.waiting;
	if (batch->is_last || parquet_file_is_due(&table->file))
		TRY(flush_table(w, table));
	if (batch->is_last)
		parquet_file_shrink(&table->file);
	return w->waiting < MAX_WAITING ? NULL : flush_largest(w);
}

static struct error *open_table(struct batch_writer *writer, const struct table *definition,
				void **opened)
{
	struct parquet_writer *w = (struct parquet_writer *)writer;
	struct parquet_table *table = *opened = *vector_push(&w->tables, NEW(struct parquet_table));
	parquet_file_init(&table->file, definition, w->key_base);
	table->name = mem_strdup(definition->name);
	if (w->folder) {
		AUTO_FREE char *name = mem_printf("%s" ENDING, table->name);
		table->number = output_folder_add(w->folder, name);
	}
	return NULL;
}

static struct error *finish_tables(struct parquet_writer *w)
{
	vector_for_each(table, &w->tables) {
		parquet_file_finish(&(*table)->file, &w->encoder, &w->bytes);
		TRY(send_bytes(w, *table));
	}
	return NULL;
}

static void parquet_writer_deinit(struct parquet_writer *w)
{
	vector_for_each(table, &w->tables) {
		parquet_file_deinit(&(*table)->file);
		free((*table)->name);
		free(*table);
	}
	vector_deinit(&w->tables);
	parquet_encoder_deinit(&w->encoder);
	buffer_deinit(&w->bytes);
}

/**
 * A folder's keys count from a random point of the positive 64-bit range, short of its end by more
 * rows than a table can have. So hosts need not agree on anything, and two folders whose tables
 * have N rows share a key with a chance of N in 2^62. A prefix above a 32-bit id would clash once
 * in 2^31, however few the rows.
 */
static struct error *draw_key_base(uint64_t *base)
{
	if (getrandom(base, sizeof(*base), 0) != sizeof(*base))
		return error_errno("cannot get a random number");
	*base %= BIT(63) - BIT(48);
	return NULL;
}

struct error *parquet_write(struct conversion *c)
{
	CLEANUP(parquet_writer_deinit)
	struct parquet_writer w = { { open_table, write_batch }, &c->folder };
	TRY(draw_key_base(&w.key_base));
	c->has_quick_writer = true;
	struct row_sink *sink = row_pipe_create(&w.writer);
	struct error *err = conversion_fill(c, sink);
	return error_first(err, row_pipe_finish(sink)) ?: finish_tables(&w);
}

struct error *parquet_write_table(struct conversion *c)
{
	CLEANUP(parquet_writer_deinit)
	struct parquet_writer w = { { open_table, write_batch }, .stream = &c->stream };
	return one_table_write(c, &w.writer) ?: finish_tables(&w);
}

bool parquet_owns_file(const char *name)
{
	if (!text_ends_with(name, ENDING))
		return false;
	AUTO_FREE char *table = mem_strndup(name, strlen(name) - strlen(ENDING));
	return table_id_named(table) != TABLE_COUNT || text_starts_with(table, "tp_");
}
