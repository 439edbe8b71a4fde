/**
 * @file
 * Which samples the user asked for. A zeroed selection takes all.
 *
 * Values of one option are alternatives, and different options must all hold.
 */
#pragma once

#include "base/cli.h"
#include "profile/select/host_filter.h"
#include "profile/select/time_bound.h"

struct id_range {
	int32_t first, last;
};

typedef VECTOR(struct id_range) id_ranges;

struct selection {
	struct time_range time;
	id_ranges pids, tids, cpus;
	cli_words comms, cgroups, events; // lists as they were typed; owned
	struct host_filter traces;    // applied before the rest, and no part of the functions below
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
bool selection_has_cgroups(const struct selection *selection);

/** An event is also found by its name without modifiers or kind of core, and by a glob. */
bool selection_takes_event(const struct selection *selection, const char *name);

/* `comm` and its members may be NULL, and the ids NO_ID: what is unknown matches no option. */
bool selection_takes_task(const struct selection *selection, int32_t pid, int32_t tid,
			  const struct comm_row *comm);
bool selection_takes_cpu(const struct selection *selection, int32_t cpu);

struct time_window selection_window(const struct selection *selection,
				    const struct trace_row *trace);

/** Whether the window depends on when the trace ends. */
bool selection_needs_end(const struct selection *selection);

/** If its range of time has left a profile without samples, a note of when the traces were made. */
void selection_note_times(const struct selection *selection, struct profile *profile);

/** If it asks for cgroups of a profile that has none, a note of how to record them. */
void selection_note_cgroups(const struct selection *selection, struct profile *profile);

/** Labels and selects a profile's events from `first_id` on, which have their names and traces. */
void selection_label_events(const struct selection *selection, struct profile *profile,
			    uint32_t first_id);

/** Once all inputs are read: fails if no trace was taken; with the nearest names, if an --event
 * matches no event; or if a time of the wall clock is asked of a trace that has none. */
MUST_CHECK struct error *selection_check(const struct selection *selection,
					 const struct profile *profile);

/** Adds it to a trace's properties. It leaves out `also`, and puts times on that trace's clock. */
void selection_store(const struct selection *selection, const struct trace_row *trace,
		     struct trace_info *info);

/** The selections that a trace holds, chained by `also`. */
typedef VECTOR(struct selection) selection_list;

/** The last of them leads on to `own`. Returns the first, or `own`. What is malformed is damage. */
const struct selection *selection_list_load(selection_list *list, struct trace *trace,
					    const struct selection *own);
void selection_list_deinit(selection_list *list);
