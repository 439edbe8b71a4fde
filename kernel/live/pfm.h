/**
 * @file
 * The events that the CPU's maker names, such as "MEM_LOAD_RETIRED:L3_MISS", from libpfm4.
 *
 * One thread only.
 */
#pragma once

#include "kernel/attr.h"

/** Sets the type, the configs, and the flags that the name's own modifiers ask for. */
bool pfm_event_find(const char *name, struct attr *attr);

typedef void pfm_visitor(void *context, const char *name, const char *summary);

/** Visits each event of this machine's PMUs, once for each of its unit masks. */
void pfm_events_visit(pfm_visitor *visit, void *context);
