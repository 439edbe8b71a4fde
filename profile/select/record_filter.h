/**
 * @file
 * Applies a selection to records, for outputs that copy them. Side-band records always pass.
 */
#pragma once

#include "profile/select/selection.h"

struct record_filter;

/** Fails if the selection names an event that the trace lacks. Both must outlive the filter. */
MUST_CHECK struct error *record_filter_create(struct trace *trace,
					      const struct selection *selection,
					      struct record_filter **filter);
void record_filter_destroy(struct record_filter *filter);
DEFINE_CLEANUP(struct record_filter, record_filter_destroy)

/** As trace_next(), less the samples that are not selected. */
bool record_filter_next(struct record_filter *filter, struct record *record);

/**
 * The same, for a record that goes into a trace. The counters in a sample then count only what is
 * selected, since a reader takes their change from the sample before.
 */
bool record_filter_next_to_store(struct record_filter *filter, struct record *record);

/**
 * Whether the selection takes something that happened now to a thread. Its event does not count.
 */
bool record_filter_selects(struct record_filter *filter, uint64_t time, int32_t pid, int32_t tid,
			   int32_t cpu);
