/**
 * @file
 * The thread between the drain and the worker that opens the files which side-band records name,
 * and looks into them. A slow disk then delays the trace, and loses no samples.
 *
 * Its functions are for the one thread that drains the rings. They take the batches over.
 */
#pragma once

#include "record/interpreters.h"
#include "record/worker.h"

/** The arguments must outlive it. `interpreters` may be NULL. */
struct pinner *pinner_start(const struct plan *plan, const struct event_list *events,
			    struct binary_set *binaries, struct interpreters *interpreters);

/** Pins the files at once. The records join the next batch that is passed on. */
void pinner_add_side_band(struct pinner *pinner, struct batch *batch);

void pinner_pass_on(struct pinner *pinner, struct batch *batch, struct worker *worker);

/** The bytes that it has not come to yet. */
size_t pinner_backlog(const struct pinner *pinner);

/** Waits until it has dealt with all that it was given. */
void pinner_settle(struct pinner *pinner);

void pinner_destroy(struct pinner *pinner);
