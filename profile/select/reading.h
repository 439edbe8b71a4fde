/**
 * @file
 * Reads a trace into a profile: its records are resolved, derived from and then selected. Samples
 * are not kept: they stream past observers, and leave totals behind. One thread uses a reading.
 */
#pragma once

#include "profile/derive/derivers.h"
#include "profile/select/options.h"
#include "profile/select/selector.h"

struct reading_config {
	const struct profile_options *options;
	enum naming naming;
	struct recipients recipients;
	unsigned busy_threads; // that the recipients keep at work
	bool without_lines;    // nobody will look at the frames' files and lines
	bool without_stacks;   // or at the stacks
	bool as_stored;	       // the selection that a trace holds is not applied
	id_set *needed; // or NULL. It gets the numbers, from 1, of the records that selected rows
			// are made of.
	progress_fn *progress; // or NULL
};

/** Adds a trace to the profile, reading all its records. The trace may be destroyed afterwards. */
void profile_read_trace(struct profile *profile, struct trace *trace,
			const struct reading_config *config);

/* The same in steps, for a caller that pulls. */

struct reading *reading_start(struct profile *profile, struct trace *trace,
			      const struct reading_config *config);

/** Reads a record, and lends it until the next step. NULL at the end. */
const struct decoded_record *reading_step(struct reading *reading);

void reading_finish(struct reading *reading);

/* What observers may ask about the present moment. */

struct derivation *reading_derivation(struct reading *reading);
const struct derivers *reading_derivers(const struct reading *reading);
struct selector *reading_selector(struct reading *reading);

/**
 * A stack of one frame for a run-time address of a thread or of the kernel, as they are mapped now.
 * Like a sample's, it leads to the innermost inlined frame.
 */
uint32_t reading_stack_at(struct reading *reading, const struct thread *thread, uint64_t address);

/** By the kernel's id. NULL if no record has named that cgroup so far. */
const char *reading_cgroup_path(const struct reading *reading, uint64_t id);
