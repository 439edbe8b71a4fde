/**
 * @file
 * Reads lists and groups of events as people write them, in perf's syntax.
 *
 *	struct event_specs specs = { 0 };
 *	TRY(event_specs_parse(&specs, "{cycles,instructions}:uS,sched:*"));
 */
#pragma once

#include "kernel/live/event_spec.h"

/** Appends the events of one `-e`. On failure it appends none. */
MUST_CHECK struct error *event_specs_parse(struct event_specs *specs, const char *text);
