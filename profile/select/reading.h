/**
 * @file
 * Reads a trace into a profile. Samples are not kept: they stream past observers, and leave totals
 * behind. One thread uses a reading.
 */
#pragma once

#include "profile/model/observer.h"
#include "resolve/symbols/namer.h"

struct reading_config {
	const struct profile_options *options;
	enum naming naming;
	struct observer *const *observers;
	size_t observer_count;
	unsigned busy_threads; // that the observers keep at work
	bool without_lines;    // nobody will look at the frames' files and lines
	progress_fn *progress; // or NULL
};

/** Adds a trace to the profile, reading all its records. The trace may be destroyed afterwards. */
void profile_read(struct profile *profile, struct trace *trace,
		  const struct reading_config *config);

/* The same in steps, for a caller that pulls. A step reads one record, or returns false. */

struct reading *reading_start(struct profile *profile, struct trace *trace,
			      const struct reading_config *config);
bool reading_step(struct reading *reading);
void reading_finish(struct reading *reading);
