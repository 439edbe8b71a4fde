/**
 * @file
 * Which samples the user asked for. A zeroed selection takes all.
 *
 * Values of one option are alternatives, and different options must all hold.
 */
#pragma once

#include "base/cli.h"
#include "format/trace.h"

/** A point in time: on the trace's clock, or counted from its first sample. */
struct time_bound {
	enum {
		TIME_OPEN,
		TIME_ABSOLUTE,
		TIME_RELATIVE
	} kind;
	uint64_t ns;
};

struct id_range {
	int32_t first, last;
};

typedef VECTOR(struct id_range) id_ranges;

struct selection {
	struct time_range {
		struct time_bound from, to; // both ends are included
	} time;
	id_ranges pids, tids, cpus;
	cli_words comms, events; // owned
};

extern const struct cli_option selection_options[];

void selection_deinit(struct selection *selection);

/** Whether it takes all samples of the events that it takes. */
bool selection_takes_all_samples(const struct selection *selection);

/** An event is also found by its name without modifiers or kind of core, and by a glob. */
bool selection_takes_event(const struct selection *selection, const char *name);

/** Whether an event's kinds of core are wanted as one, and not each by its own name. */
bool selection_merges_kinds(const struct selection *selection, const char *name_without_kind);

/** `comm` may be NULL, and the ids NO_ID: what is unknown matches no option. */
bool selection_takes_task(const struct selection *selection, int32_t pid, int32_t tid,
			  const char *comm, int32_t cpu);

static inline uint64_t time_bound_resolve(struct time_bound bound, uint64_t first_sample_time,
					  uint64_t if_open)
{
	return bound.kind == TIME_OPEN
		       ? if_open
		       : bound.ns + (bound.kind == TIME_RELATIVE ? first_sample_time : 0);
}

bool selection_takes_time(const struct selection *selection, uint64_t time,
			  uint64_t first_sample_time);

/** Tells the reader which samples it may skip. Call it before reading. */
void selection_narrow(const struct selection *selection, struct trace *trace);

/** Fails, with the nearest names, if an --event matches none of `names`. */
MUST_CHECK struct error *selection_check_events(const struct selection *selection,
						const char *const *names, size_t count);
