#include "convert/one_table.h"

#include "base/nearest.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "profile/tables/sqlite_sink.h"
#include "profile/tables/stored.h"

static struct error *no_such_table(const char *name, const struct string_pool *names)
{
	struct nearest nearest = { .wanted = name };
	vector_for_each(known, &names->strings)
		nearest_offer(&nearest, (const char *)known->data);
	struct error *err = error_new(ERR_USAGE, "--table: no table or view is named '%s'", name);
	return nearest_hint(&nearest, error_hint(err, "docs/schema.md lists them, and an input "
						      "has tp_SYSTEM_NAME for each tracepoint"));
}

/**
 * Passes on one table. It takes the others too, and drops their rows: a reading skips the work
 * behind a table that is refused, such as naming stacks, and that would change this one's values.
 */
struct table_filter {
	struct batch_writer writer;
	struct batch_writer *inner;
	const char *name;
	struct string_pool *names; // gains those of all tables
	void *table;		   // the inner writer's, once it is open
};

static struct error *open_table(struct batch_writer *writer, const struct table *definition,
				void **opened)
{
	struct table_filter *filter = (struct table_filter *)writer;
	string_pool_add(filter->names, definition->name);
	*opened = filter;
	if (strcmp(definition->name, filter->name) != 0)
		return NULL;
	TRY(filter->inner->open(filter->inner, definition, opened));
	filter->table = *opened;
	return NULL;
}

static struct error *write_batch(struct batch_writer *writer, const struct row_batch *batch)
{
	struct table_filter *filter = (struct table_filter *)writer;
	return batch->table == filter->table ? filter->inner->write(filter->inner, batch) : NULL;
}

static struct error *write_table(struct conversion *c, struct batch_writer *writer,
				 struct string_pool *names)
{
	struct table_filter filter = {
		{ open_table, write_batch }, writer, c->options->table, names
	};
	struct row_sink *sink = row_pipe_create(&filter.writer);
	struct error *err = conversion_fill(c, sink);
	TRY(error_first(err, row_pipe_finish(sink)));
	return filter.table ? NULL : no_such_table(filter.name, names);
}

static const struct column *schema_column_named(const char *name)
{
	for (const struct table *table = schema_tables; table < schema_tables + TABLE_COUNT;
	     table++)
		for (uint32_t i = 0; i < table->column_count; i++)
			if (!strcmp(table->columns[i].name, name))
				return &table->columns[i];
	return NULL;
}

/**
 * SQLite knows no type for a computed column, and its values may all be NULL. So it takes after a
 * table's column of the same name, as a sum does, or else is text.
 */
static struct column view_column(sqlite3_stmt *statement, int index, struct arena *arena)
{
	const char *name = mem_check((void *)sqlite3_column_name(statement, index));
	const struct column *like = schema_column_named(name);
	const char *type = sqlite3_column_decltype(statement, index) ?: like ? like->type : "TEXT";
	return (struct column){ arena_strdup(arena, name), arena_strdup(arena, type),
				.hex = like && like->hex };
}

static struct error *copy_rows(sqlite3_stmt *statement, struct row_table *table,
			       const struct row_sink *sink, const struct stream *stream)
{
	struct error *err = NULL;
	AUTO_RESULT rows = { .continues = true };
	while (!err && rows.continues && !sink->failed(sink) && !stream_failed(stream)) {
		err = query_fetch(statement, BATCH_ROW_UNIT, &rows);
		for (size_t i = 0; i < result_rows(&rows); i++)
			table->add(table, result_row(&rows, i));
	}
	return err;
}

static struct error *write_view(struct conversion *c, struct batch_writer *writer, sqlite3 *db)
{
	struct row_sink *sink = sqlite_sink_create(db, NULL, NULL);
	struct error *err = conversion_fill(c, sink);
	TRY(error_first(err, sqlite_scratch_error(sqlite_sink_finish(sink))));

	AUTO_BUFFER sql = { 0 };
	AUTO_STATEMENT *statement = NULL;
	query_printf(&sql, "SELECT * FROM \"%w\"", c->options->table);
	TRY(query_prepare(db, buffer_text(&sql), &statement));
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	AUTO_VECTOR(struct column) columns = { 0 };
	for (int i = 0; i < sqlite3_column_count(statement); i++)
		vector_push(&columns, view_column(statement, i, &arena));

	sink = row_pipe_create(writer);
	struct row_table *table =
		sink->open(sink, &(struct table){ c->options->table, NULL, columns.count,
						  columns.items, .without_id = true });
	err = table ? copy_rows(statement, table, sink, &c->stream) : NULL;
	return error_first(err, row_pipe_finish(sink));
}

struct error *one_table_write(struct conversion *c, struct batch_writer *writer)
{
	const char *name = c->options->table;
	CLEANUP(sqlite3_close_at) sqlite3 *db = sqlite_open_scratch();
	CLEANUP(string_pool_deinit) struct string_pool names = { 0 };
	AUTO_RESULT found = { 0 };
	TRY(sqlite_scratch_error(sqlite_create_schema(db)));
	TRY(query_run(db, "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')",
		      &found));
	vector_for_each(value, &found.values)
		string_pool_add(&names, value_as_text(*value));

	// Which tracepoints there are is known only once the inputs are read.
	if (table_id_named(name) != TABLE_COUNT || text_starts_with(name, "tp_"))
		return write_table(c, writer, &names);
	return string_pool_find(&names, name) ? write_view(c, writer, db)
					      : no_such_table(name, &names);
}
