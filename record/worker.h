/**
 * @file
 * The worker thread: it merges batches by time and feeds them to the archive, which unwinds, names
 * and writes them.
 *
 * Any thread may take and submit batches. Only worker_finish() ever waits.
 */
#pragma once

#include "record/batch.h"
#include "record/duplicate_records.h"
#include "record/plan.h"
#include "record/rotation.h"

/** What the arguments point to must outlive the worker, and `duplicates` is the worker's meanwhile.
 * `rotation` may be NULL.
 */
struct worker *worker_start(const struct archive_config *config, const struct plan *plan,
			    struct duplicate_records *duplicates, struct rotation *rotation);

/** An empty batch, which goes back through worker_submit(). */
struct batch *worker_take_batch(struct worker *worker);
void worker_submit(struct worker *worker, struct batch *batch);

/** The bytes of the batches that it has not come to yet. */
size_t worker_backlog(const struct worker *worker);

/** Whether the trace can no longer be written. */
bool worker_failed(const struct worker *worker);

/**
 * Follows a batch that is complete until UINT64_MAX. Ends the trace and destroys the worker. If the
 * totals say that it was cancelled, threads still use its configuration, and the process must end
 * without freeing that.
 */
MUST_CHECK struct error *worker_finish(struct worker *worker, struct archive_totals *totals);
