#include "format/read_ahead.h"

#include <stdatomic.h>

#include "base/queue.h"

enum {
	BATCHES = 8,
	BATCH_RECORDS = 1024,
	BATCH_BYTES = 256 << 10,
	NEAR_BATCH_RECORDS = 48, // without a thread, so that a batch stays in the nearest cache
	SMALLEST_WORTHWHILE_FILE = 256 << 10,
};

struct record_batch {
	struct decoded_record records[BATCH_RECORDS];
	size_t count;
	uint64_t bytes_read;
	struct buffer bytes;
	VECTOR(struct chain_pool *) pools; // held
};

struct read_ahead_state {
	struct trace *trace;
	bool on_thread, ended;
	pthread_t thread;
	atomic_bool stopping;
	struct queue full, spare;
	struct record_batch batches[BATCHES], *in_use;
};

bool read_ahead_pays(const struct trace *trace)
{
	vector_for_each(event, &trace->info.events.all)
		if (event_samples(*event, PERF_SAMPLE_STACK_USER))
			return false;
	return trace->bytes_total >= SMALLEST_WORTHWHILE_FILE;
}

static void release_pools(struct record_batch *batch)
{
	while (batch->pools.count)
		chain_pool_release(batch->pools.items[--batch->pools.count]);
}

static void keep_chain(struct record_batch *batch, const struct record *record)
{
	if (!record->shared)
		buffer_add_span(&batch->bytes, record->chain);
	else if (unlikely(!batch->pools.count ||
			  *vector_last(&batch->pools) != record->shared->pool))
		vector_push(&batch->pools, chain_pool_hold(record->shared->pool));
}

/** Returns false if the trace has ended. */
static bool fill(struct record_batch *batch, struct trace *trace, size_t most)
{
	bool more = true;
	batch->bytes.size = 0;
	release_pools(batch);
	struct decoded_record *d = batch->records;
	for (; d < batch->records + most && batch->bytes.size < BATCH_BYTES &&
	       (more = trace_next(trace, &d->record));
	     d++) {
		// The other core last had these lines.
		for (size_t at = 0; at < DECODED_RECORD_HOT_SIZE; at += CACHE_LINE)
			PREFETCH_TO_WRITE((char *)(d + 8) + at);
		buffer_add(&batch->bytes, d->record.bytes, d->record.size);
		keep_chain(batch, &d->record);
	}
	batch->count = d - batch->records;
	batch->bytes_read = trace->bytes_read;

	// The copies have stopped moving.
	const uint8_t *copy = buffer_reserve(&batch->bytes, 0) - batch->bytes.size;
	for (d = batch->records; d < batch->records + batch->count; d++) {
		d->record.bytes = copy;
		copy += d->record.size;
		if (d->record.chain.data && !d->record.shared) {
			d->record.chain.data = copy;
			copy += d->record.chain.size;
		}
		decoded_record_fill(d);
	}
	return more;
}

static void *read_batches(void *argument)
{
	struct read_ahead_state *s = argument;
	for (bool more = true; more;) {
		struct record_batch *batch = queue_pop(&s->spare);
		if (s->stopping)
			break;
		more = fill(batch, s->trace, BATCH_RECORDS);
		if (batch->count)
			queue_push(&s->full, batch);
	}
	queue_close(&s->full);
	return NULL;
}

void read_ahead_init(struct read_ahead *ahead, struct trace *trace, bool on_thread)
{
	struct read_ahead_state *s = NEW(struct read_ahead_state);
	*ahead = (struct read_ahead){ .state = s };
	s->trace = trace;
	s->on_thread = on_thread;
	trace->shares_chains = !trace->is_rewritten;
	queue_init(&s->full, 0);
	queue_init(&s->spare, 0);
	for (size_t i = 0; i < BATCHES; i++)
		queue_push(&s->spare, &s->batches[i]);
	if (on_thread)
		s->thread = thread_start("read", read_batches, s);
}

void read_ahead_deinit(struct read_ahead *ahead)
{
	AUTO_FREE struct read_ahead_state *s = TAKE(ahead->state);
	if (!s)
		return;
	s->stopping = true;
	queue_close(&s->spare);
	if (s->on_thread)
		pthread_join(s->thread, NULL);
	for (size_t i = 0; i < BATCHES; i++) {
		buffer_deinit(&s->batches[i].bytes);
		release_pools(&s->batches[i]);
		vector_deinit(&s->batches[i].pools);
	}
	queue_deinit(&s->full);
	queue_deinit(&s->spare);
}

static struct record_batch *next_batch(struct read_ahead_state *s)
{
	if (!s->on_thread) {
		s->batches->count = 0;
		s->ended = s->ended || !fill(s->batches, s->trace, NEAR_BATCH_RECORDS);
		return s->batches->count ? s->batches : NULL;
	}
	if (s->in_use)
		queue_push(&s->spare, s->in_use);
	return queue_pop(&s->full);
}

bool read_ahead_refill(struct read_ahead *ahead)
{
	struct read_ahead_state *s = ahead->state;
	s->in_use = next_batch(s);
	if (!s->in_use)
		return false;
	ahead->next = s->in_use->records;
	ahead->end = ahead->next + s->in_use->count;
	ahead->bytes_read = s->in_use->bytes_read;
	return true;
}
