/**
 * @file
 * Ways of recording that a flag turns on, such as --off-cpu. Each is a row in the table of modes.c.
 *
 * A mode has a state, zeroed at first, which its options fill. Its hooks are optional, are called
 * on the thread that drains the rings, and must not keep that thread waiting.
 */
#pragma once

#include "record/counters.h"

/** What a mode may use of a recording whose events are open. */
struct recording {
	const struct plan *plan;
	struct counters *counters;
	struct trace_info *info; // may be added to in the `opened` hook, and no later
	// Records that a hook builds join the trace. The builder's time is now.
	struct record_builder builder;
	struct drain *drain;
};

struct mode {
	const char *title; // of its options in --help, or NULL if it has none
	const struct cli_option *options;
	size_t state_size;
	const char *report; // of xrep, to suggest at the end
	enum {
		SAMPLING_REPLACED, // unless an option or another mode asks for it
		SAMPLING_KEPT,
	} sampling; // what becomes of the default event

	/** Whether its options turned it on. If not, only `deinit` is called. */
	bool (*wanted)(const void *state);
	/** Turns it on, as its options would, for a trigger that needs it. */
	struct error *(*turn_on)(void *state, const struct record_options *options,
				 const struct trigger *trigger);
	/** Whether the events of `-e` are to be counted, and not sampled. */
	bool (*only_counts)(const struct record_options *options);
	/** Adds its events. Those of `-e` are there already; the default event may yet go first. */
	struct error *(*plan)(void *state, struct plan *plan);
	/** Nothing is enabled or written yet. */
	struct error *(*opened)(void *state, struct recording *recording);
	/** Called at the start, and again after as many nanoseconds as it returns. */
	uint64_t (*tick)(void *state, struct recording *recording);
	/** The events have been enabled, other than by the command's exec. */
	void (*resumed)(void *state, struct recording *recording);
	/** They have been disabled for a pause. */
	void (*paused)(void *state, struct recording *recording);
	/** They have been disabled for good. */
	void (*stopped)(void *state, struct recording *recording);
	/** Called on every path, once the events are closed. */
	void (*deinit)(void *state);
};

/** The `turn_on` of a mode whose state starts with the bool of its one option. */
static inline struct error *mode_set_flag(void *state, UNUSED const struct record_options *options,
					  UNUSED const struct trigger *trigger)
{
	*(bool *)state = true;
	return NULL;
}

/** All the modes with their states. */
struct modes {
	VECTOR(struct mode_instance {
		const struct mode *mode;
		void *state;
		uint64_t next_tick_ns; // on CLOCK_MONOTONIC
	}) all;
};

void modes_init(struct modes *modes);
void modes_deinit(struct modes *modes);

/** Makes the whole plan, which is to be released even on failure. */
MUST_CHECK struct error *modes_plan(struct modes *modes, struct record_options *options,
				    struct plan *plan);

MUST_CHECK struct error *modes_opened(struct modes *modes, struct recording *recording);

/** Calls the ticks that are due, and returns when the next one is, or UINT64_MAX. */
uint64_t modes_tick(struct modes *modes, struct recording *recording, uint64_t now_ns);

void modes_switched(struct modes *modes, struct recording *recording, bool on);
void modes_stopped(struct modes *modes, struct recording *recording);

/** The report of xrep that answers the question which was asked. */
const char *modes_report(const struct modes *modes);
