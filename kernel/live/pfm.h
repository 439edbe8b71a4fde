/**
 * @file
 * The events that the CPU's maker names, such as "MEM_LOAD_RETIRED:L3_MISS", from libpfm4.
 *
 * The library is loaded at the first call. Without it there are no such events. One thread only.
 */
#pragma once

#include "base/error.h"
#include "kernel/attr.h"

/** Says why there are no such events, if the library cannot be loaded. */
MUST_CHECK struct error *pfm_check(void);

/** Sets the type, the configs, and the flags that the name's own modifiers ask for. */
bool pfm_event_find(const char *name, struct attr *attr);

typedef void pfm_visitor(void *context, const char *name, const char *summary);

/** Visits each event of this machine's PMUs, once for each of its unit masks. */
void pfm_events_visit(pfm_visitor *visit, void *context);
