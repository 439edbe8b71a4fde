#include "profile/tables/row_pipe.h"

#include <stdatomic.h>

#include "base/queue.h"
#include "base/string_pool.h"

enum {
	BATCH_BYTES = 1 << 18,
	// Enough to keep the writer busy while the reader stops to name its stacks.
	BATCHES_IN_FLIGHT = 64,
};

struct piped_table {
	struct row_table handle;
	struct row_pipe *pipe;
	void *table; // the writer's
	struct row_batch *filling;
	size_t full_count;
	uint64_t rows_sent;
};

struct row_pipe {
	struct row_sink sink;
	struct batch_writer *writer;
	struct string_pool names;
	VECTOR(struct piped_table *) tables; // by the id of the name; NULL if unwanted

	struct queue full, spare;
	pthread_t thread;
	pthread_mutex_t turn; // held while the writer works
	struct error *_Atomic err;
};

static void *write_batches(void *argument)
{
	struct row_pipe *pipe = argument;
	for (struct row_batch *batch; (batch = queue_pop(&pipe->full));) {
		pthread_mutex_lock(&pipe->turn);
		if (!pipe->err)
			pipe->err = pipe->writer->write(pipe->writer, batch);
		pthread_mutex_unlock(&pipe->turn);
		queue_push(&pipe->spare, batch);
	}
	return NULL;
}

static struct row_batch *start_batch(struct piped_table *table)
{
	struct row_batch *batch = queue_try_pop(&table->pipe->spare);
	if (!batch) {
		batch = mem_alloc(sizeof(*batch));
		memset(batch, 0, offsetof(struct row_batch, words));
		buffer_reserve(&batch->bytes, 0);
	}
	batch->table = table->table;
	batch->count = batch->bytes.size = batch->ids.count = 0;
	batch->is_last = false;
	return table->filling = batch;
}

static bool is_constant(const struct row_batch *batch, size_t column, size_t column_count)
{
	for (size_t i = column; i < batch->count; i += column_count)
		if (batch->words[i] != batch->words[column] ||
		    batch->kinds[i] != batch->kinds[column])
			return false;
	return column < batch->count && batch->kinds[column] <= VALUE_INTEGER;
}

static void send_batch(struct piped_table *table)
{
	struct row_batch *batch = TAKE(table->filling);
	size_t columns = table->handle.column_count;
	table->rows_sent += batch->count / columns;
	batch->constants = 0;
	for (size_t column = 0; column < MIN(columns, 64); column++)
		batch->constants |= is_constant(batch, column, columns) ? BIT(column) : 0;
	queue_push(&table->pipe->full, batch);
}

static void number_next_row(const struct piped_table *table, struct row_batch *batch)
{
	size_t next = batch->count / table->handle.column_count;
	for (size_t row = batch->ids.count; row <= next; row++)
		vector_push(&batch->ids,
			    table->rows_sent + row + 1 + (row == next ? table->handle.skipped : 0));
}

static void add_row(struct row_table *handle, const struct value *values)
{
	struct piped_table *table = (struct piped_table *)handle;
	struct row_batch *batch = table->filling ?: start_batch(table);
	if (unlikely(handle->skipped))
		number_next_row(table, batch);
	size_t at = batch->count, end = at + handle->column_count;
	// The writer's core last had these lines.
	PREFETCH_TO_WRITE(&batch->words[MIN(at + 64, BATCH_VALUES - 1)]);
	PREFETCH_TO_WRITE(&batch->kinds[MIN(at + 128, BATCH_VALUES - 1)]);
	for (const struct value *value = values; at < end; at++, value++) {
		unsigned kind = value->kind;
		uint64_t word = kind == VALUE_NULL ? 0 : value->integer;
		if (unlikely(kind >= VALUE_TEXT)) {
			word = (uint64_t)batch->bytes.size << 32 | value->size;
			buffer_add(&batch->bytes, value->bytes, value->size);
		}
		batch->kinds[at] = kind;
		batch->words[at] = word;
	}
	batch->count = end;
	if (end == table->full_count || batch->bytes.size >= BATCH_BYTES)
		send_batch(table);
}

static void close_table(struct row_table *handle)
{
	struct piped_table *table = (struct piped_table *)handle;
	(table->filling ?: start_batch(table))->is_last = true;
	send_batch(table);
}

static struct piped_table *piped_table_create(struct row_pipe *pipe, const struct table *definition)
{
	void *opened = NULL;
	pthread_mutex_lock(&pipe->turn);
	if (!pipe->err)
		pipe->err = pipe->writer->open(pipe->writer, definition, &opened);
	pthread_mutex_unlock(&pipe->turn);
	if (!opened)
		return NULL;

	size_t columns = definition->column_count;
	assert(columns && columns <= BATCH_VALUES);
	size_t rows = BATCH_VALUES / columns;
	if (rows > BATCH_ROW_UNIT)
		rows -= rows % BATCH_ROW_UNIT;
	struct piped_table *table = NEW(struct piped_table);
	*table = (struct piped_table){
		{ add_row, columns, close_table }, pipe, opened, .full_count = rows * columns
	};
	return table;
}

static struct row_table *open_table(struct row_sink *sink, const struct table *definition)
{
	struct row_pipe *pipe = (struct row_pipe *)sink;
	size_t known = pipe->names.strings.count;
	uint32_t id = string_pool_add(&pipe->names, definition->name);
	struct piped_table **table = vector_at(&pipe->tables, id);
	if (id > known)
		*table = piped_table_create(pipe, definition);
	return *table ? &(*table)->handle : NULL;
}

static bool has_failed(const struct row_sink *sink)
{
	return ((const struct row_pipe *)sink)->err;
}

struct row_sink *row_pipe_create(struct batch_writer *writer)
{
	struct row_pipe *pipe = NEW(struct row_pipe);
	*pipe = (struct row_pipe){ { open_table, has_failed },
				   writer,
				   .turn = PTHREAD_MUTEX_INITIALIZER };
	queue_init(&pipe->full, BATCHES_IN_FLIGHT);
	queue_init(&pipe->spare, 0);
	pipe->thread = thread_start("rows", write_batches, pipe);
	return &pipe->sink;
}

struct batch_writer *row_pipe_writer(const struct row_sink *sink)
{
	return ((const struct row_pipe *)sink)->writer;
}

struct error *row_pipe_finish(struct row_sink *sink)
{
	AUTO_FREE struct row_pipe *pipe = (struct row_pipe *)sink;
	vector_for_each(table, &pipe->tables) {
		if (*table && (*table)->filling)
			send_batch(*table);
		free(*table);
	}
	queue_close(&pipe->full);
	pthread_join(pipe->thread, NULL);
	for (struct row_batch *batch; (batch = queue_try_pop(&pipe->spare)); free(batch)) {
		buffer_deinit(&batch->bytes);
		vector_deinit(&batch->ids);
	}
	queue_deinit(&pipe->full);
	queue_deinit(&pipe->spare);
	vector_deinit(&pipe->tables);
	string_pool_deinit(&pipe->names);
	return pipe->err;
}
