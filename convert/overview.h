/**
 * @file
 * What a viewer says about a whole profile: its title, its events and what it lacks.
 *
 * An overview borrows text from a profile that has been read to its end.
 */
#pragma once

#include "profile/model/caveats.h"

struct overview {
	const char *title; // the name of the process that has the most samples

	// Those that have samples. An event stands for its namesakes in later traces too.
	VECTOR(const struct event_row *) events;
	uint32_t *event_index; // by event id, for one that has samples

	caveat_list caveats;
};

void overview_init(struct overview *overview, const struct profile *profile);
void overview_deinit(struct overview *overview);

#define AUTO_OVERVIEW CLEANUP(overview_deinit) struct overview

/** A thread's name and its process's, which are never NULL. Thread 0 stands for unknown ones. */
const char *thread_title(const struct profile *profile, uint32_t thread_id);
const char *thread_process_title(const struct profile *profile, uint32_t thread_id);
