/**
 * @file
 * The names of the events that every Linux defines: hardware, software and cache events.
 */
#pragma once

#include "kernel/attr.h"

struct generic_event {
	uint32_t type;
	uint64_t config;
	const char *name;
	const char *alias; // or NULL
	const char *summary;
};

/** The hardware and software events. Ends in an entry without a name. */
extern const struct generic_event generic_events[];

/** Sets the type and config of a hardware, software or cache event, if the name is one. */
bool event_name_find(const char *name, struct attr *attr);

/** Room for the name of any cache event. */
enum {
	CACHE_NAME_SIZE = 40
};

/**
 * Steps through the cache events that make sense, such as "LLC-load-misses". Start with `*position`
 * at 0. Returns false after the last.
 */
bool cache_event_next(unsigned *position, uint64_t *config, char name[CACHE_NAME_SIZE]);

/** The name, with modifiers, that perf gives an event that has none. The caller frees it. */
char *event_default_name(const struct attr *attr);
