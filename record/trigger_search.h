/**
 * @file
 * Looks for what sets a trigger off, by reading the latest pieces of a recording as any reader
 * would.
 *
 * A span fires at the moment that it has lasted for the threshold, whether or not it has ended. So
 * it fires once, a hang fires too, and a thread that has long been idle does not.
 */
#pragma once

#include "format/trace.h"
#include "record/triggers.h"

struct trigger_hit {
	uint64_t start, end; // of the span, as far as the trace has it
	char *description;   // or NULL if nothing fired. The caller frees it.
};

/** The longest of what fired from `since` on. The trace must start over a threshold before that. */
struct trigger_hit trigger_search(const trigger_list *triggers, struct trace *trace,
				  uint64_t since);
