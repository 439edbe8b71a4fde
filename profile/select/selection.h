/**
 * @file
 * Which samples the user asked for. A zeroed selection takes all.
 *
 * Values of one option are alternatives, and different options must all hold.
 */
#pragma once

#include "base/cli.h"
#include "profile/model/profile.h"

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
	cli_words comms, events;      // lists as they were typed; owned
	const struct selection *also; // another that must hold too, or NULL
};

extern const struct cli_option selection_options[];

void selection_deinit(struct selection *selection);

/* These take in the selections that follow by `also`. */

/** Whether it takes all samples of the events that it takes. */
bool selection_takes_all_samples(const struct selection *selection);

bool selection_takes_everything(const struct selection *selection);
bool selection_has_times(const struct selection *selection);
bool selection_has_cpus(const struct selection *selection);

/** An event is also found by its name without modifiers or kind of core, and by a glob. */
bool selection_takes_event(const struct selection *selection, const char *name);

/* `comm` may be NULL, and the ids NO_ID: what is unknown matches no option. */
bool selection_takes_task(const struct selection *selection, int32_t pid, int32_t tid,
			  const char *comm);
bool selection_takes_cpu(const struct selection *selection, int32_t cpu);

/** Times on a trace's clock, both included. */
struct time_window {
	uint64_t from, to;
};

/** While the origin is NO_TIME it is taken to be still to come, and so is any time counted from it.
 */
struct time_window selection_window(const struct selection *selection, uint64_t origin);

/** Labels and selects a profile's events from `first_id` on, which have their names and traces. */
void selection_label_events(const struct selection *selection, struct profile *profile,
			    uint32_t first_id);

/** Once all inputs are read: fails, with the nearest names, if an --event matches no event. */
MUST_CHECK struct error *selection_check_events(const struct selection *selection,
						const struct profile *profile);

/** Adds it to a trace's properties. It leaves out `also`, and counts times from `origin`. */
void selection_store(const struct selection *selection, uint64_t origin, struct trace_info *info);

/** The selections that a trace holds, chained by `also`. */
typedef VECTOR(struct selection) selection_list;

/** The last of them leads on to `own`. Returns the first, or `own`. What is malformed is damage. */
const struct selection *selection_list_load(selection_list *list, struct trace *trace,
					    const struct selection *own);
void selection_list_deinit(selection_list *list);
