/**
 * @file
 * All the derivers of one trace: gives them its records, and tells them of its discontinuities.
 */
#pragma once

#include "profile/derive/deriver.h"
#include "profile/derive/loss_periods.h"

struct derivers {
	struct derivation *derivation;
	VECTOR(struct deriver *) all;
	bool has_spans;	   // any of them
	bool uses_samples; // so none may be skipped

	loss_periods losses;
	size_t next_loss;     // the first that is not over
	uint64_t next_change; // of `is_blind`: after this time
	uint64_t time;	      // the latest of any record
	uint64_t start_time;
	uint64_t late_records, gaps;
};

/** The derivation needs all but its claims. */
void derivers_init(struct derivers *derivers, struct derivation *derivation);
void derivers_deinit(struct derivers *derivers);

void derivers_pass_losses(struct derivers *derivers);

/** Call it first for every record. */
static inline void derivers_advance(struct derivers *derivers, uint64_t time)
{
	derivers->derivation->record_number++;
	if (unlikely(time < derivers->time)) {
		derivers->late_records += time != NO_TIME;
		return;
	}
	if (unlikely(!derivers->time))
		derivers->start_time = time;
	derivers->time = time;
	if (unlikely(time > derivers->next_change))
		derivers_pass_losses(derivers);
}

/** Any record but a sample, after the tasks have taken it in. */
void derivers_take_record(struct derivers *derivers, const struct record *record);

/** Ends every span at the present time. */
void derivers_cut(struct derivers *derivers);

/** After the last record. */
void derivers_end(struct derivers *derivers);

/** After that, when the stacks have their names. */
void derivers_finish(struct derivers *derivers);

/** Stores what the spans took from the whole trace, for a copy that has only some of its records.
 */
void derivers_store(const struct derivers *derivers, struct trace_info *info);
