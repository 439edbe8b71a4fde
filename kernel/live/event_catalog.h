/**
 * @file
 * Every event that has a name on this machine, whether or not it can be opened.
 */
#pragma once

#include "kernel/live/pmu.h"

enum event_kind {
	EVENT_HARDWARE,
	EVENT_SOFTWARE,
	EVENT_CACHE,
	EVENT_PMU,
	EVENT_VENDOR,
	EVENT_TRACEPOINT,
};

/** Borrowed during the visit. */
struct catalog_entry {
	enum event_kind kind;
	const char *name;    // as `-e` takes it
	const char *alias;   // another such name, or NULL
	const char *summary; // or NULL
};

typedef void catalog_visitor(void *context, const struct catalog_entry *entry);

/** Visits the events, kind by kind. `tracefs` is NULL to leave tracepoints out. */
void event_catalog_visit(const struct pmus *pmus, const char *tracefs, catalog_visitor *visit,
			 void *context);

/** Gives the error a hint with the names that are nearest to `wanted`. */
struct error *event_catalog_suggest(const struct pmus *pmus, const char *tracefs,
				    const char *wanted, struct error *err);
