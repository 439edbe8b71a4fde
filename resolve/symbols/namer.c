#include "resolve/symbols/namer.h"

#include <assert.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/id_table.h"
#include "base/queue.h"

enum {
	BATCH = 256,
	MAX_THREADS = 8,
	NICENESS = 5,
};

typedef VECTOR(struct code_location *) location_list;

struct work_queue {
	enum name_part part;
	location_list waiting;
	bool scheduled; // it is in the ready list, or being served
	struct work_queue *next_ready;
	struct work_queue *shards; // for a binary's own queue of sources: the others, by shard - 1
};

struct namer {
	struct symbolizer *symbolizer;
	pthread_mutex_t lock;
	pthread_cond_t work, progress;
	struct id_table queues[NAME_PARTS]; // by binary id
	struct work_queue *ready, **ready_end;
	uint64_t submitted, named;
	atomic_bool stopping;

	pthread_t threads[MAX_THREADS];
	unsigned thread_count, thread_limit;
	int niceness;
};

void code_location_name(struct code_location *location, struct symbolizer *symbolizer,
			enum name_part part)
{
	bool is_jit = location->binary->kind == BINARY_JIT;
	if (part == NAME_FUNCTION && !is_jit)
		location->function =
			symbolizer_function(symbolizer, location->binary, location->address);
	if (part != NAME_SOURCE)
		return;
	if (!is_jit || location->function)
		location->source =
			symbolizer_source(symbolizer, location->binary, location->address,
					  is_jit ? location->function->time : NO_TIME);
	location->source_is_known = true;
}

static int compare_addresses(const void *left, const void *right)
{
	const struct code_location *const *a = left, *const *b = right;
	return COMPARE((*a)->address, (*b)->address);
}

static void make_ready(struct namer *namer, struct work_queue *queue)
{
	queue->scheduled = true;
	queue->next_ready = NULL;
	*namer->ready_end = queue;
	namer->ready_end = &queue->next_ready;
}

static void *serve(void *argument);

static void add_thread(struct namer *namer)
{
	if (namer->thread_count < namer->thread_limit && !namer->stopping)
		namer->threads[namer->thread_count++] = thread_start("xtr-name", serve, namer);
}

static void schedule(struct namer *namer, struct work_queue *queue)
{
	if (queue->scheduled || !queue->waiting.count)
		return;
	make_ready(namer, queue);
	add_thread(namer);
	pthread_cond_signal(&namer->work);
}

/** Moves the locations of further shards from the batch to their queues. */
static void distribute_to_shards(struct namer *namer, struct work_queue *queue,
				 location_list *batch)
{
	size_t kept = 0;
	vector_for_each(item, batch) {
		struct code_location *location = *item;
		unsigned shard = symbolizer_source_shard(namer->symbolizer, location->binary,
							 location->address);
		if (!shard) {
			batch->items[kept++] = location;
			continue;
		}
		pthread_mutex_lock(&namer->lock);
		vector_push(&queue->shards[shard - 1].waiting, location);
		schedule(namer, &queue->shards[shard - 1]);
		pthread_mutex_unlock(&namer->lock);
	}
	batch->count = kept;
}

/** Serves the first ready queue. The lock is held before and after, but not meanwhile. */
static void serve_queue(struct namer *namer)
{
	struct work_queue *queue = namer->ready;
	assert(queue->scheduled && queue->waiting.count);
	namer->ready = queue->next_ready;
	if (!namer->ready)
		namer->ready_end = &namer->ready;
	location_list batch = queue->waiting;
	queue->waiting = (location_list){ 0 };
	pthread_mutex_unlock(&namer->lock);

	// Neighbours share the debug information that is then still in the cache.
	vector_sort(&batch, compare_addresses);
	if (queue->shards)
		distribute_to_shards(namer, queue, &batch);
	for (size_t i = 0; i < batch.count && !namer->stopping; i++)
		code_location_name(batch.items[i], namer->symbolizer, queue->part);
	free(batch.items);

	pthread_mutex_lock(&namer->lock);
	namer->named += batch.count;
	assert(namer->named <= namer->submitted);
	queue->scheduled = false;
	if (queue->waiting.count)
		make_ready(namer, queue);
	pthread_cond_signal(&namer->progress);
}

static void *serve(void *argument)
{
	struct namer *namer = argument;
	// Names are needed last, so they get the time that the other stages leave.
	setpriority(PRIO_PROCESS, gettid(), namer->niceness);
	pthread_mutex_lock(&namer->lock);
	while (!namer->stopping) {
		if (namer->ready)
			serve_queue(namer);
		else
			pthread_cond_wait(&namer->work, &namer->lock);
	}
	pthread_mutex_unlock(&namer->lock);
	return NULL;
}

struct namer *namer_create(struct symbolizer *symbolizer)
{
	struct namer *namer = NEW(struct namer);
	unsigned cpus = thread_cpu_count();
	*namer = (struct namer){ .symbolizer = symbolizer,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .work = PTHREAD_COND_INITIALIZER,
				 .progress = PTHREAD_COND_INITIALIZER,
				 .ready_end = &namer->ready,
				 .niceness = getpriority(PRIO_PROCESS, 0) + NICENESS,
				 .thread_limit = MAX(MIN(cpus, MAX_THREADS) - 1, 1) };
	return namer;
}

static struct work_queue *work_queue_create(enum name_part part)
{
	size_t count = part == NAME_SOURCE ? MAX_SOURCE_SHARDS : 1;
	struct work_queue *queues = NEW_ARRAY(struct work_queue, count);
	for (size_t i = 0; i < count; i++)
		queues[i].part = part;
	queues->shards = count > 1 ? queues + 1 : NULL;
	return queues;
}

static size_t queue_count(const struct work_queue *queues_or_null)
{
	return !queues_or_null ? 0 : queues_or_null->shards ? MAX_SOURCE_SHARDS : 1;
}

static void work_queue_destroy(struct work_queue *queues)
{
	for (size_t i = 0; i < queue_count(queues); i++)
		vector_deinit(&queues[i].waiting);
	free(queues);
}

void namer_destroy(struct namer *namer)
{
	if (!namer)
		return;
	pthread_mutex_lock(&namer->lock);
	namer->stopping = true;
	pthread_cond_broadcast(&namer->work);
	pthread_mutex_unlock(&namer->lock);
	for (unsigned i = 0; i < namer->thread_count; i++)
		pthread_join(namer->threads[i], NULL);
	for (enum name_part part = 0; part < NAME_PARTS; part++) {
		vector_for_each(entry, &namer->queues[part].entries)
			work_queue_destroy(entry->item);
		id_table_deinit(&namer->queues[part]);
	}
	free(namer);
}

void namer_submit(struct namer *namer, struct code_location *location, enum name_part part)
{
	struct work_queue *queue = id_table_get(&namer->queues[part], location->binary->id);
	bool is_first = !queue;
	if (is_first)
		queue = id_table_add(&namer->queues[part], location->binary->id,
				     work_queue_create(part));
	pthread_mutex_lock(&namer->lock);
	vector_push(&queue->waiting, location);
	namer->submitted++;
	if (is_first || queue->waiting.count >= BATCH)
		schedule(namer, queue);
	pthread_mutex_unlock(&namer->lock);
}

bool namer_forget(struct namer *namer, const struct binary *binary)
{
	bool has_work = false;
	pthread_mutex_lock(&namer->lock);
	for (enum name_part part = 0; part < NAME_PARTS; part++) {
		const struct work_queue *queues = id_table_get(&namer->queues[part], binary->id);
		for (size_t i = 0; i < queue_count(queues); i++)
			has_work |= queues[i].scheduled || queues[i].waiting.count;
	}
	pthread_mutex_unlock(&namer->lock);
	for (enum name_part part = 0; !has_work && part < NAME_PARTS; part++)
		work_queue_destroy(id_table_remove(&namer->queues[part], binary->id));
	return !has_work;
}

void namer_kick(struct namer *namer)
{
	pthread_mutex_lock(&namer->lock);
	for (enum name_part part = 0; part < NAME_PARTS; part++)
		vector_for_each(entry, &namer->queues[part].entries)
			schedule(namer, entry->item);
	pthread_mutex_unlock(&namer->lock);
}

bool namer_finish(struct namer *namer, progress_fn *progress, struct cancellation cancellation)
{
	namer_kick(namer);
	pthread_mutex_lock(&namer->lock);
	// One core was left to the caller, which now only waits.
	namer->thread_limit = MIN(thread_cpu_count(), MAX_THREADS);
	if (namer->ready)
		add_thread(namer);
	while (namer->named < namer->submitted &&
	       !(cancellation.is_requested && cancellation.is_requested(cancellation.context))) {
		uint64_t wake_ns = clock_now_ns(CLOCK_MONOTONIC) + 100 * NS_PER_MS;
		pthread_cond_clockwait(
			&namer->progress, &namer->lock, CLOCK_MONOTONIC,
			&(struct timespec){ wake_ns / NS_PER_S, wake_ns % NS_PER_S });
		if (progress)
			progress("reading debug information", namer->named, namer->submitted);
	}
	bool finished = namer->named == namer->submitted;
	pthread_mutex_unlock(&namer->lock);
	return finished;
}
