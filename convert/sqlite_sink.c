#include "convert/sqlite_sink.h"

#include "convert/row_pipe.h"

enum {
	MAX_PARAMETERS = 2048
};

/** An INSERT of some rows. Values stay bound, and many are the same the next time. */
struct insert {
	sqlite3_stmt *statement;
	unsigned rows;
	struct value *bound;
};

struct sink_table {
	char *name;
	const char *row_start;
	unsigned column_count;
	// Starting and ending a statement costs as much as several rows.
	struct insert many, one;
};

struct sqlite_sink {
	struct batch_writer writer;
	sqlite3 *db;
	sqlite_sink_filter *wants;
	void *context;
	VECTOR(struct sink_table *) tables;
	bool in_transaction;
};

struct error *sqlite_error(sqlite3 *db)
{
	int code = sqlite3_errcode(db) & 0xff, number = sqlite3_system_errno(db);
	if (code == SQLITE_NOMEM)
		mem_exhausted();
	// A failed commit leaves its cause only with the file.
	if (code == SQLITE_IOERR && !number)
		sqlite3_file_control(db, NULL, SQLITE_FCNTL_LAST_ERRNO, &number);
	bool is_system = (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && number;
	return error_new(code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? ERR_CORRUPT : ERR_SYSTEM,
			 "%s", is_system ? strerror(number) : sqlite3_errmsg(db));
}

struct error *sqlite_run(sqlite3 *db, const char *sql)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? NULL : sqlite_error(db);
}

sqlite3 *sqlite_open_scratch(void)
{
	sqlite3 *db;
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);
	if (sqlite3_open_v2("", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ||
	    sqlite3_exec(db, "PRAGMA cache_size = -32768; PRAGMA journal_mode = OFF", NULL, NULL,
			 NULL))
		mem_exhausted();
	return db;
}

struct error *sqlite_create_schema(sqlite3 *db)
{
	AUTO_BUFFER sql = { 0 };
	buffer_printf(&sql, "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;",
		      SCHEMA_APPLICATION_ID, SCHEMA_VERSION);
	for (size_t i = 0; i < TABLE_COUNT; i++)
		buffer_add_text(&sql, schema_tables[i].create_sql);
	buffer_printf(&sql, "%s COMMIT", schema_views);
	return sqlite_run(db, buffer_text(&sql));
}

static struct error *prepare_insert(sqlite3 *db, const struct sink_table *table,
				    struct insert *insert)
{
	AUTO_BUFFER sql = { 0 };
	// OR FAIL spares the journal that would undo a statement, and naming no columns spares a
	// copy.
	char *start = mem_check(sqlite3_mprintf("INSERT OR FAIL INTO \"%w\" VALUES ", table->name));
	buffer_add_text(&sql, start);
	sqlite3_free(start);
	for (unsigned row = 0; row < insert->rows; row++) {
		buffer_printf(&sql, "%s%s", row ? "," : "", table->row_start);
		for (unsigned column = 1; column < table->column_count; column++)
			buffer_add_text(&sql, ",?");
		buffer_add_byte(&sql, ')');
	}
	insert->bound = NEW_ARRAY(struct value, (size_t)insert->rows * table->column_count);
	return sqlite3_prepare_v2(db, buffer_text(&sql), -1, &insert->statement, NULL)
		       ? sqlite_error(db)
		       : NULL;
}

static void bind_value(sqlite3_stmt *statement, int number, struct value value)
{
	if (likely(value.kind == VALUE_INTEGER))
		sqlite3_bind_int64(statement, number, value.integer);
	else if (value.kind == VALUE_NULL)
		sqlite3_bind_null(statement, number);
	else if (value.kind == VALUE_REAL)
		sqlite3_bind_double(statement, number, value.real);
	else if (value.kind == VALUE_TEXT)
		sqlite3_bind_text(statement, number, value.bytes, value.size, SQLITE_STATIC);
	else
		sqlite3_bind_blob(statement, number, value.bytes, value.size, SQLITE_STATIC);
}

static void bind_changes(struct insert *insert, const struct row_batch *batch, size_t first,
			 unsigned count)
{
	// Listing the changes first takes no branch, where one for each value would be
	// unpredictable.
	uint16_t changed[MAX_PARAMETERS];
	unsigned changes = 0;
	for (unsigned i = 0; i < count; i++) {
		unsigned kind = batch->kinds[first + i];
		changed[changes] = i;
		changes += (kind > VALUE_INTEGER) | (kind != insert->bound[i].kind) |
			   (batch->words[first + i] != (uint64_t)insert->bound[i].integer);
	}
	for (unsigned i = 0; i < changes; i++) {
		struct value value = row_batch_value(batch, first + changed[i]);
		insert->bound[changed[i]] = value;
		bind_value(insert->statement, changed[i] + 1, value);
	}
}

static struct error *insert_batch(struct batch_writer *writer, const struct row_batch *batch)
{
	sqlite3 *db = ((struct sqlite_sink *)writer)->db;
	struct sink_table *table = batch->table;
	for (size_t done = 0; done < batch->count;) {
		size_t rows_left = (batch->count - done) / table->column_count;
		struct insert *insert = rows_left >= table->many.rows ? &table->many : &table->one;
		if (!insert->statement)
			TRY(prepare_insert(db, table, insert));
		bind_changes(insert, batch, done, insert->rows * table->column_count);
		if (sqlite3_step(insert->statement) != SQLITE_DONE)
			return sqlite_error(db);
		sqlite3_reset(insert->statement);
		done += (size_t)insert->rows * table->column_count;
	}
	return NULL;
}

static struct sink_table *sink_table_create(const struct table *definition)
{
	assert(definition->column_count <= MAX_PARAMETERS);
	struct sink_table *table = NEW(struct sink_table);
	*table = (struct sink_table){ .name = mem_strdup(definition->name),
				      .row_start = definition->without_id ? "(?" : "(NULL,?",
				      .column_count = definition->column_count,
				      .many.rows = BATCH_ROW_UNIT,
				      .one.rows = 1 };
	while (table->many.rows * table->column_count > MAX_PARAMETERS)
		table->many.rows /= 2;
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
	struct row_sink *sink = row_pipe_create(&s->writer);
	sink->fills_a_core = true;
	return sink;
}

static void insert_deinit(struct insert *insert)
{
	sqlite3_finalize(insert->statement);
	free(insert->bound);
}

struct error *sqlite_sink_finish(struct row_sink *sink)
{
	AUTO_FREE struct sqlite_sink *s = (struct sqlite_sink *)row_pipe_writer(sink);
	struct error *err = row_pipe_finish(sink);
	vector_for_each(table, &s->tables) {
		insert_deinit(&(*table)->many);
		insert_deinit(&(*table)->one);
		free((*table)->name);
		free(*table);
	}
	vector_deinit(&s->tables);
	return err || !s->in_transaction ? err : sqlite_run(s->db, "COMMIT");
}
