/**
 * @file
 * The records of a trace that a selection needs, for outputs that copy them.
 *
 * The trace is read twice. The first reading is the usual one, and tells which records went into
 * what was selected. The second gives out those, and the records of the tasks and maps that
 * pruning.h kept, which make a snapshot for the copy to start from.
 *
 * The other end of a wait may lie outside the selection, and a thread may have had another name
 * for a while. So the copy holds the selection too, and its readers apply that.
 */
#pragma once

#include "base/progress.h"
#include "profile/select/options.h"

struct saved_selection;

/**
 * Changes the trace's descriptors to those of the copy. Fails if the selection names an event that
 * the trace lacks. The trace and the options must outlive the result.
 */
MUST_CHECK struct error *saved_selection_create(struct trace *trace,
						const struct profile_options *options,
						progress_fn *progress,
						struct saved_selection **saved);
void saved_selection_destroy(struct saved_selection *saved);
DEFINE_CLEANUP(struct saved_selection, saved_selection_destroy)

/** As trace_next(), for the copy. */
bool saved_selection_next(struct saved_selection *saved, struct record *record);

/** How far it has come, of the trace's `bytes_total`. */
uint64_t saved_selection_bytes_read(const struct saved_selection *saved);

/**
 * Replaces a gap that a file cannot hold by a pause, which is the same to a span. Returns false if
 * the trace's records cannot tell of one.
 */
bool saved_selection_pause(struct saved_selection *saved, struct record *record);
