/**
 * @file
 * What a viewer says about a whole profile: its title, its events and what it lacks.
 *
 * These outputs are made to be sent to others, so an overview names no folder, and has the
 * command line only if asked. It borrows text from a profile that has been read to its end.
 */
#pragma once

#include "convert/conversion.h"

struct overview {
	const char *title; // the name of the process that has the most samples

	// Those that have samples. An event stands for its namesakes in later traces too.
	VECTOR(const struct event_row *) events;
	uint32_t *event_index; // by event id, for one that has samples

	caveat_list caveats;
};

void overview_init(struct overview *overview, const struct conversion *conversion);
void overview_deinit(struct overview *overview);

#define AUTO_OVERVIEW CLEANUP(overview_deinit) struct overview

/** The command line that recorded a trace, if it is known and may be shown; else NULL. */
const char *shown_command(const struct conversion *conversion, const struct trace_row *trace);

/** A thread's name and its process's, which are never NULL. Thread 0 stands for unknown ones. */
const char *thread_title(const struct profile *profile, uint32_t thread_id);
const char *thread_process_title(const struct profile *profile, uint32_t thread_id);
