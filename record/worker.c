#include "record/worker.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/queue.h"
#include "record/merge.h"
#include "record/target_filter.h"

enum {
	// Batches come at least four times a second, so a flush is never more than a second away.
	FLUSH_AFTER_MS = 700,
	SPARE_BYTES = 64 << 20,
};

struct worker {
	struct archive_config config;
	const struct plan *plan;
	struct duplicate_records *duplicates;
	struct rotation *rotation; // or NULL
	uint64_t archived_until;
	pthread_t thread;
	struct archive *archive;
	struct target_filter *filter; // or NULL
	struct queue submitted, spare;
	atomic_size_t backlog, spare_bytes;
	atomic_bool failed;
};

/** Memory that has been touched is much cheaper to fill again than new memory. */
static void recycle(void *context, struct batch *batch)
{
	struct worker *worker = context;
	if (worker->spare_bytes + batch->bytes.capacity > SPARE_BYTES) {
		batch_destroy(batch);
		return;
	}
	worker->spare_bytes += batch->bytes.capacity;
	batch_clear(batch);
	queue_push(&worker->spare, batch);
}

static void archive_until(struct worker *worker, struct merge *merge, uint64_t time)
{
	for (const struct merge_cursor *next; (next = merge_peek(merge, time));
	     merge_advance(merge)) {
		if (next->record.type == RECORD_RUNTIME_MESSAGE) {
			struct runtime_reading reading = batch_runtime_reading(&next->record);
			archive_add_runtime_reading(worker->archive, &reading);
			continue;
		}
		if (!next->synthesized &&
		    duplicate_records_contain(worker->duplicates, &next->record))
			continue;
		if (worker->filter)
			target_filter_add(worker->filter, &next->record);
		else
			archive_add(worker->archive, &next->record);
	}
}

static void preview(struct worker *worker, const struct batch *batch)
{
	struct record record;
	vector_for_each(run, &batch->runs)
		for (size_t at = run->start; at < run->end;
		     at = record.bytes + record.size - batch->bytes.data) {
			batch_read(batch, &worker->config.info->events, at, &record);
			if (record.type == RECORD_SAMPLE && record.time > batch->complete_until)
				archive_preview(worker->archive, &record);
		}
}

/** Makes the cuts that are due by then. After the last record, none is. */
static void rotate_until(struct worker *worker, struct merge *merge, uint64_t time)
{
	for (uint64_t cut; (cut = rotation_next_cut(worker->rotation, worker->archive,
						    worker->archived_until)) < time;) {
		archive_until(worker, merge, cut - 1);
		if (time == UINT64_MAX && !merge_peek(merge, time))
			return;
		rotation_cut(worker->rotation, worker->archive, cut);
		worker->archived_until = cut;
	}
	worker->archived_until = MAX(worker->archived_until, time + 1);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	worker->archive = archive_create(&worker->config);
	worker->filter = target_filter_create(worker->plan, &worker->config, worker->archive);
	struct merge merge = { &worker->config.info->events, recycle, worker };
	uint64_t flushed_ns = 0;
	for (struct batch *batch; (batch = queue_pop(&worker->submitted));) {
		uint64_t complete_until = batch->complete_until;
		worker->backlog -= batch->bytes.size;
		if (batch->needs_haste && !worker->backlog)
			preview(worker, batch);
		merge_add(&merge, batch);
		if (worker->rotation)
			rotate_until(worker, &merge, complete_until);
		archive_until(worker, &merge, complete_until);
		archive_advance(worker->archive, complete_until);

		uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
		// After the last batch come the closing of events and the lookup of lines. Either
		// may take long, and the user may kill xrec meanwhile.
		if (complete_until == UINT64_MAX) {
			archive_flush(worker->archive);
		} else if (now_ns - flushed_ns >= FLUSH_AFTER_MS * NS_PER_MS) {
			target_filter_sweep(worker->filter, complete_until);
			archive_sweep(worker->archive, complete_until);
			flushed_ns = now_ns;
		}
		worker->failed = archive_error(worker->archive) ||
				 (worker->rotation && rotation_failed(worker->rotation));
	}
	merge_deinit(&merge);
	target_filter_destroy(worker->filter);
	return NULL;
}

struct worker *worker_start(const struct archive_config *config, const struct plan *plan,
			    struct duplicate_records *duplicates, struct rotation *rotation)
{
	struct worker *worker = NEW(struct worker);
	worker->config = *config;
	worker->config.live_clock = &plan->options->clock;
	worker->plan = plan;
	worker->rotation = rotation;
	worker->duplicates = duplicates;
	queue_init(&worker->submitted, 0);
	queue_init(&worker->spare, 0);
	worker->thread = thread_start("xrec-write", work, worker);
	return worker;
}

struct batch *worker_take_batch(struct worker *worker)
{
	struct batch *batch = queue_try_pop(&worker->spare) ?: NEW(struct batch);
	worker->spare_bytes -= batch->bytes.capacity;
	return batch;
}

void worker_submit(struct worker *worker, struct batch *batch)
{
	worker->backlog += batch->bytes.size;
	queue_push(&worker->submitted, batch);
}

size_t worker_backlog(const struct worker *worker)
{
	return worker->backlog;
}

bool worker_failed(const struct worker *worker)
{
	return worker->failed;
}

struct error *worker_finish(struct worker *worker, struct archive_totals *totals)
{
	queue_close(&worker->submitted);
	pthread_join(worker->thread, NULL);
	for (struct batch *batch; (batch = queue_try_pop(&worker->spare));)
		batch_destroy(batch);
	struct error *err = archive_finish(worker->archive, NULL, totals);
	if (worker->rotation)
		err = error_first(err, rotation_finish(worker->rotation, totals));
	if (totals->cancelled)
		return err;
	archive_destroy(worker->archive);
	queue_deinit(&worker->submitted);
	queue_deinit(&worker->spare);
	free(worker);
	return err;
}
