#include "profile/tables/sqlite_sink.h"

#include "profile/tables/row_pipe.h"

enum {
	MAX_VALUES = 2048, // in one statement
	LEAST_RUNS = 7,	   // of a statement, for one batch
	MAX_INSERTS = 16,  // for one table
};

/** An INSERT of some rows. A column that is the same in all of a batch is one parameter. */
struct insert {
	sqlite3_stmt *statement;
	unsigned rows;
	uint64_t constants; // a bit for each such column
	bool gives_id;	    // of its one row, as the parameter after the columns'
};

/**
 * A statement gets its other values by calling a function for each column, which gives that
 * column's next value. That is a seventh quicker than binding them.
 */
struct column_source {
	const struct row_batch *batch;
	size_t next, step;
	char name[32];
};

struct sink_table {
	char *name;
	bool without_id;
	unsigned column_count;
	VECTOR(struct insert) inserts;
};

struct sqlite_sink {
	struct batch_writer writer;
	sqlite3 *db;
	sqlite_sink_filter *wants;
	void *context;
	VECTOR(struct sink_table *) tables;
	VECTOR(struct column_source *) sources; // by column, for all tables
	bool in_transaction;
};

static __attribute__((noinline)) void give_other(sqlite3_context *call, struct value value)
{
	if (value.kind == VALUE_NULL)
		sqlite3_result_null(call);
	else if (value.kind == VALUE_REAL)
		sqlite3_result_double(call, value.real);
	else if (value.kind == VALUE_TEXT)
		sqlite3_result_text(call, value.bytes, value.size, SQLITE_STATIC);
	else
		sqlite3_result_blob(call, value.bytes, value.size, SQLITE_STATIC);
}

static void give_value(sqlite3_context *call, UNUSED int count, UNUSED sqlite3_value **arguments)
{
	struct column_source *source = sqlite3_user_data(call);
	size_t index = source->next;
	source->next += source->step;
	if (likely(source->batch->kinds[index] == VALUE_INTEGER))
		sqlite3_result_int64(call, source->batch->words[index]);
	else
		give_other(call, row_batch_value(source->batch, index));
}

static struct error *add_sources(struct sqlite_sink *s, size_t count)
{
	while (s->sources.count < count) {
		struct column_source *source = *vector_push(&s->sources, NEW(struct column_source));
		snprintf(source->name, sizeof(source->name), "xtr_column%zu", s->sources.count);
		if (sqlite3_create_function(s->db, source->name, 0, SQLITE_UTF8, source, give_value,
					    NULL, NULL))
			return sqlite_error(s->db);
	}
	return NULL;
}

static struct error *prepare_insert(struct sqlite_sink *s, const struct sink_table *table,
				    struct insert *insert)
{
	AUTO_BUFFER sql = { 0 };
	// OR FAIL spares the journal that would undo a statement, and naming no columns spares a
	// copy.
	char *start = mem_check(sqlite3_mprintf("INSERT OR FAIL INTO \"%w\" VALUES ", table->name));
	buffer_add_text(&sql, start);
	sqlite3_free(start);
	for (unsigned row = 0; row < insert->rows; row++) {
		buffer_add_text(&sql, row ? ",(" : "(");
		if (insert->gives_id)
			buffer_printf(&sql, "?%u,", table->column_count + 1);
		else if (!table->without_id)
			buffer_add_text(&sql, "NULL,");
		for (unsigned column = 0; column < table->column_count; column++) {
			if (column < 64 && insert->constants >> column & 1)
				buffer_printf(&sql, "?%u", column + 1);
			else
				buffer_printf(&sql, "%s()", s->sources.items[column]->name);
			buffer_add_byte(&sql, column + 1 < table->column_count ? ',' : ')');
		}
	}
	return sqlite3_prepare_v2(s->db, buffer_text(&sql), -1, &insert->statement, NULL)
		       ? sqlite_error(s->db)
		       : NULL;
}

/** Finds or makes a statement. When there are too many, it may have fewer constants. */
static struct error *find_insert(struct sqlite_sink *s, struct sink_table *table,
				 struct insert *insert)
{
	vector_for_each(known, &table->inserts) {
		if (known->rows == insert->rows && known->constants == insert->constants &&
		    known->gives_id == insert->gives_id) {
			*insert = *known;
			return NULL;
		}
	}
	if (insert->constants && table->inserts.count >= MAX_INSERTS) {
		insert->constants = 0;
		return find_insert(s, table, insert);
	}
	TRY(prepare_insert(s, table, insert));
	vector_push(&table->inserts, *insert);
	return NULL;
}

/** Runs the statement for as long as the batch has enough rows from `*done` on. */
static struct error *insert_rows(struct sqlite_sink *s, const struct row_batch *batch,
				 struct insert insert, size_t *done)
{
	struct sink_table *table = batch->table;
	size_t count = (size_t)insert.rows * table->column_count;
	if (batch->count - *done < count)
		return NULL;
	TRY(find_insert(s, table, &insert));
	for (uint64_t left = insert.constants; left; left &= left - 1) {
		int column = __builtin_ctzll(left);
		if (batch->kinds[column] == VALUE_NULL)
			sqlite3_bind_null(insert.statement, column + 1);
		else
			sqlite3_bind_int64(insert.statement, column + 1, batch->words[column]);
	}
	for (unsigned column = 0; column < table->column_count; column++) {
		struct column_source *source = s->sources.items[column];
		source->batch = batch;
		source->next = *done + column;
		source->step = table->column_count;
	}
	for (; batch->count - *done >= count; *done += count) {
		row_batch_prefetch(batch, *done, count);
		if (insert.gives_id)
			sqlite3_bind_int64(insert.statement, table->column_count + 1,
					   batch->ids.items[*done / count]);
		if (sqlite3_step(insert.statement) != SQLITE_DONE)
			return sqlite_error(s->db);
		sqlite3_reset(insert.statement);
	}
	return NULL;
}

static struct error *insert_batch(struct batch_writer *writer, const struct row_batch *batch)
{
	struct sqlite_sink *s = (struct sqlite_sink *)writer;
	const struct sink_table *table = batch->table;
	size_t done = 0;
	TRY(add_sources(s, table->column_count));
	if (batch->ids.count)
		return insert_rows(s, batch, (struct insert){ .rows = 1, .gives_id = true }, &done);
	// Starting and ending a statement costs as much as several rows, and preparing it as much
	// as several runs.
	struct insert many = { .rows = BATCH_ROW_UNIT, .constants = batch->constants };
	size_t most_values = MIN(batch->count / LEAST_RUNS, MAX_VALUES);
	while (many.rows > 1 && many.rows * table->column_count > most_values)
		many.rows /= 2;
	TRY(insert_rows(s, batch, many, &done));
	return insert_rows(s, batch, (struct insert){ .rows = 1 }, &done);
}

static struct sink_table *sink_table_create(const struct table *definition)
{
	assert(definition->column_count <= MAX_VALUES);
	struct sink_table *table = NEW(struct sink_table);
	*table = (struct sink_table){ .name = mem_strdup(definition->name),
				      .without_id = definition->without_id,
				      .column_count = definition->column_count };
	return table;
}

static struct error *open_table(struct batch_writer *writer, const struct table *definition,
				void **table)
{
	struct sqlite_sink *s = (struct sqlite_sink *)writer;
	if (!s->in_transaction)
		TRY(sqlite_run(s->db, "BEGIN"));
	s->in_transaction = true;
	if (!table_is_in_schema(definition))
		TRY(sqlite_run(s->db, definition->create_sql));
	if (!s->wants || s->wants(s->context, definition))
		*table = *vector_push(&s->tables, sink_table_create(definition));
	return NULL;
}

struct row_sink *sqlite_sink_create(sqlite3 *db, sqlite_sink_filter *wants, void *context)
{
	struct sqlite_sink *s = NEW(struct sqlite_sink);
	*s = (struct sqlite_sink){ { open_table, insert_batch }, db, wants, context };
	return row_pipe_create(&s->writer);
}

struct error *sqlite_sink_finish(struct row_sink *sink)
{
	AUTO_FREE struct sqlite_sink *s = (struct sqlite_sink *)row_pipe_writer(sink);
	struct error *err = row_pipe_finish(sink);
	vector_for_each(table, &s->tables) {
		vector_for_each(insert, &(*table)->inserts)
			sqlite3_finalize(insert->statement);
		vector_deinit(&(*table)->inserts);
		free((*table)->name);
		free(*table);
	}
	vector_deinit(&s->tables);
	vector_for_each(source, &s->sources) {
		// Removing one fails only for want of memory, and a user's query must not find it.
		if (sqlite3_create_function(s->db, (*source)->name, 0, SQLITE_UTF8, NULL, NULL,
					    NULL, NULL))
			mem_exhausted();
		free(*source);
	}
	vector_deinit(&s->sources);
	return err || !s->in_transaction ? err : sqlite_run(s->db, "COMMIT");
}
