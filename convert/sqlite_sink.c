#include "convert/sqlite_sink.h"

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/queue.h"
#include "base/string_pool.h"

enum {
	BATCH_VALUES = 1 << 14,
	BATCH_BYTES = 1 << 20,
	BATCHES_IN_FLIGHT = 64,
	// Starting and ending a statement costs as much as several rows.
	ROWS_PER_INSERT = 64,
	MAX_PARAMETERS = 2048,
};

/** Rows of one table. The `integer` of a text or a blob is its offset in `bytes`. */
struct batch {
	struct sink_table *table;
	size_t count;
	struct buffer bytes;
	struct value values[BATCH_VALUES];
};

struct sink_table {
	struct row_table handle;
	struct sqlite_sink *sink;
	struct batch *filling;
	size_t batch_values; // a whole number of inserts
	unsigned rows_per_insert;
	char *insert_start;

	// The inserting thread's.
	sqlite3_stmt *insert_many, *insert_one;
};

struct sqlite_sink {
	struct row_sink sink;
	sqlite3 *db;
	sqlite_sink_filter *wants;
	void *context;
	struct string_pool names;
	VECTOR(struct sink_table *) tables; // by the id of the name; NULL if unwanted

	struct queue full, spare;
	pthread_t thread;
	pthread_mutex_t connection; // held while `db` or `err` is in use
	struct error *err;
	atomic_bool failed;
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

static void keep_error(struct sqlite_sink *s, struct error *err)
{
	s->err = error_first(s->err, err);
	s->failed = s->err;
}

static struct error *prepare_insert(const struct sink_table *table, unsigned rows,
				    sqlite3_stmt **statement)
{
	AUTO_BUFFER sql = { 0 };
	buffer_add_text(&sql, table->insert_start);
	for (unsigned row = 0; row < rows; row++) {
		buffer_add_text(&sql, row ? ",(?" : "(?");
		for (unsigned column = 1; column < table->handle.column_count; column++)
			buffer_add_text(&sql, ",?");
		buffer_add_byte(&sql, ')');
	}
	sqlite3 *db = table->sink->db;
	return sqlite3_prepare_v2(db, buffer_text(&sql), -1, statement, NULL) ? sqlite_error(db)
									      : NULL;
}

static void bind_values(sqlite3_stmt *statement, const struct value *values, int count,
			const char *bytes)
{
	for (int number = 1; number <= count; number++) {
		const struct value *value = &values[number - 1];
		if (likely(value->kind == VALUE_INTEGER))
			sqlite3_bind_int64(statement, number, value->integer);
		else if (value->kind == VALUE_NULL)
			sqlite3_bind_null(statement, number);
		else if (value->kind == VALUE_REAL)
			sqlite3_bind_double(statement, number, value->real);
		else if (value->kind == VALUE_TEXT)
			sqlite3_bind_text(statement, number, bytes + value->integer, value->size,
					  SQLITE_STATIC);
		else
			sqlite3_bind_blob(statement, number, bytes + value->integer, value->size,
					  SQLITE_STATIC);
	}
}

static struct error *insert_batch(struct batch *batch)
{
	struct sink_table *table = batch->table;
	size_t columns = table->handle.column_count;
	const char *bytes = buffer_text(&batch->bytes);
	for (size_t done = 0; done < batch->count;) {
		unsigned rows = batch->count - done >= table->rows_per_insert * columns
					? table->rows_per_insert
					: 1;
		sqlite3_stmt **statement = rows > 1 ? &table->insert_many : &table->insert_one;
		if (!*statement)
			TRY(prepare_insert(table, rows, statement));
		bind_values(*statement, batch->values + done, rows * columns, bytes);
		if (sqlite3_step(*statement) != SQLITE_DONE)
			return sqlite_error(table->sink->db);
		sqlite3_reset(*statement);
		done += rows * columns;
	}
	return NULL;
}

static void *insert_batches(void *argument)
{
	struct sqlite_sink *s = argument;
	for (struct batch *batch; (batch = queue_pop(&s->full));) {
		pthread_mutex_lock(&s->connection);
		if (!s->err)
			keep_error(s, insert_batch(batch));
		pthread_mutex_unlock(&s->connection);
		queue_push(&s->spare, batch);
	}
	return NULL;
}

static struct batch *start_batch(struct sink_table *table)
{
	struct batch *batch = queue_try_pop(&table->sink->spare);
	if (!batch) {
		batch = mem_alloc(sizeof(*batch));
		batch->bytes = (struct buffer){ 0 };
	}
	batch->table = table;
	batch->count = batch->bytes.size = 0;
	return table->filling = batch;
}

static void add_row(struct row_table *handle, const struct value *values)
{
	struct sink_table *table = (struct sink_table *)handle;
	struct batch *batch = table->filling ?: start_batch(table);
	struct value *copies = batch->values + batch->count;
	for (size_t i = 0, count = handle->column_count; i < count; i++) {
		copies[i].kind = values[i].kind;
		copies[i].integer = values[i].integer;
		if (unlikely(values[i].kind >= VALUE_TEXT)) {
			copies[i].size = values[i].size;
			copies[i].integer = batch->bytes.size;
			buffer_add(&batch->bytes, values[i].bytes, values[i].size);
		}
	}
	batch->count += handle->column_count;
	if (batch->count == table->batch_values || batch->bytes.size >= BATCH_BYTES)
		queue_push(&table->sink->full, TAKE(table->filling));
}

static struct sink_table *sink_table_create(struct sqlite_sink *s, const struct table *definition)
{
	// OR FAIL spares each statement the journal that it would need to undo itself.
	sqlite3_str *sql = sqlite3_str_new(NULL);
	sqlite3_str_appendf(sql, "INSERT OR FAIL INTO \"%w\" (", definition->name);
	for (size_t i = 0; i < definition->column_count; i++)
		sqlite3_str_appendf(sql, "%s\"%w\"", i ? "," : "", definition->columns[i].name);
	sqlite3_str_appendall(sql, ") VALUES ");

	size_t columns = definition->column_count;
	assert(columns && columns <= MAX_PARAMETERS);
	size_t rows = MIN(ROWS_PER_INSERT, MAX_PARAMETERS / columns);
	struct sink_table *table = NEW(struct sink_table);
	*table = (struct sink_table){ .handle = { add_row, columns },
				      .sink = s,
				      .batch_values =
					      BATCH_VALUES / (rows * columns) * (rows * columns),
				      .rows_per_insert = rows,
				      .insert_start = mem_check(sqlite3_str_finish(sql)) };
	return table;
}

static struct row_table *open_table(struct row_sink *sink, const struct table *definition)
{
	struct sqlite_sink *s = (struct sqlite_sink *)sink;
	size_t known = s->names.strings.count;
	uint32_t id = string_pool_add(&s->names, definition->name);
	struct sink_table **table = vector_at(&s->tables, id);
	if (id > known) {
		pthread_mutex_lock(&s->connection);
		if (!table_is_in_schema(definition) && !s->err)
			keep_error(s, sqlite_run(s->db, definition->create_sql));
		if (!s->wants || s->wants(s->context, definition))
			*table = sink_table_create(s, definition);
		pthread_mutex_unlock(&s->connection);
	}
	return *table ? &(*table)->handle : NULL;
}

static bool has_failed(const struct row_sink *sink)
{
	return ((const struct sqlite_sink *)sink)->failed;
}

struct row_sink *sqlite_sink_create(sqlite3 *db, sqlite_sink_filter *wants, void *context)
{
	struct sqlite_sink *s = NEW(struct sqlite_sink);
	*s = (struct sqlite_sink){ .sink = { open_table, has_failed },
				   .db = db,
				   .wants = wants,
				   .context = context,
				   .connection = PTHREAD_MUTEX_INITIALIZER };
	queue_init(&s->full, BATCHES_IN_FLIGHT);
	queue_init(&s->spare, 0);
	keep_error(s, sqlite_run(db, "BEGIN"));
	s->thread = thread_start("insert", insert_batches, s);
	return &s->sink;
}

struct error *sqlite_sink_finish(struct row_sink *sink)
{
	AUTO_FREE struct sqlite_sink *s = (struct sqlite_sink *)sink;
	vector_for_each(table, &s->tables)
		if (*table && (*table)->filling)
			queue_push(&s->full, (*table)->filling);
	queue_close(&s->full);
	pthread_join(s->thread, NULL);

	vector_for_each(table, &s->tables) {
		if (!*table)
			continue;
		sqlite3_finalize((*table)->insert_many);
		sqlite3_finalize((*table)->insert_one);
		sqlite3_free((*table)->insert_start);
		free(*table);
	}
	for (struct batch *batch; (batch = queue_try_pop(&s->spare)); free(batch))
		buffer_deinit(&batch->bytes);
	queue_deinit(&s->full);
	queue_deinit(&s->spare);
	vector_deinit(&s->tables);
	string_pool_deinit(&s->names);
	return s->err ?: sqlite_run(s->db, "COMMIT");
}
