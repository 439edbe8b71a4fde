/**
 * @file
 * A profile's samples regrouped into tracks: those of one event in one thread, in time order.
 *
 * Samples wait in a scratch file, each batch sorted by track, so memory follows the number of
 * tracks and not of samples. Times count from the first sample of their own trace, which lines up
 * traces from different clocks; a sample without a time is at 0. One that stands for a wait
 * is at the start of it. One thread uses a set.
 */
#pragma once

#include "convert/conversion.h"

struct track_sample {
	uint64_t time_ns, period;
	uint32_t stack_id;
	uint32_t track; // its index
};

struct track {
	uint32_t event_id;
	uint32_t thread_id; // 0 if no tid was recorded
	bool has_waits;	    // each sample lasts for its period
	bool has_whole_calls;
	bool periods_vary;
	uint64_t samples;
	uint64_t period; // of the first
	uint64_t first_ns, last_ns;

	uint64_t end_ns;    // of its last sample or wait, on the trace's clock
	uint64_t origin_ns; // where time 0 is on the trace's clock
	uint32_t waiting;   // its samples in the batch
	VECTOR(struct track_run {
		uint64_t first; // counted in samples from the start of the file
		uint32_t count;
	}) runs;
};

/** A zeroed set is empty. */
struct tracks {
	struct observer observer;
	// Set before reading: a call has its own start and duration, and so comes after its
	// callees.
	bool wants_whole_calls;
	VECTOR(struct track) all; // in order of first sample
	uint64_t end_ns;	  // of them all
	struct error *err;	  // the first failure of the scratch file

	const struct profile *profile;
	struct hash_map ids;
	int fd;
	uint64_t spooled;
	VECTOR(struct track_sample) batch, sorted;
	VECTOR(uint32_t) in_batch; // the tracks that have samples waiting
};

/** Reads the inputs into the conversion's profile, with names, and their samples into tracks. */
MUST_CHECK struct error *tracks_read(struct tracks *tracks, struct conversion *conversion);

void tracks_deinit(struct tracks *tracks);

#define AUTO_TRACKS CLEANUP(tracks_deinit) struct tracks

/** One pass over a track. A set has one pass under way at a time. */
struct track_pass {
	struct tracks *tracks;
	const struct track *track;
	bool backwards;
	size_t runs_done;
	const struct track_sample *start, *end;
};

/** Loads the next run. Returns false at the end, or after a failure, which is left in `err`. */
bool track_pass_refill(struct track_pass *pass);

#define track_for_each(sample, tracks_, track_)                                         \
	for (struct track_pass pass_ = { tracks_, track_ }; track_pass_refill(&pass_);) \
		for (const struct track_sample *sample = pass_.start; sample < pass_.end; sample++)

#define track_for_each_backwards(sample, tracks_, track_)                                     \
	for (struct track_pass pass_ = { tracks_, track_, true }; track_pass_refill(&pass_);) \
		for (const struct track_sample *sample = pass_.end;                           \
		     sample > pass_.start && sample--;)
