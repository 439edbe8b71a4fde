/**
 * @file
 * The kernel's tracepoints, as tracefs describes them. A tracepoint is named "SYSTEM:EVENT".
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "kernel/live/listing.h"

/** Finds a tracefs that we may read, or says how to get one. The caller frees the path. */
MUST_CHECK struct error *tracefs_find(char **path);

/** Appends the tracepoints that match both globs. */
void tracefs_match(const char *tracefs, const char *systems, const char *events,
		   struct listing *tracepoints);

/** The tracepoint's id, for attr.config. */
MUST_CHECK struct error *tracefs_id(const char *tracefs, const char *tracepoint, uint64_t *id);

/** Adds the tracepoints' formats in the layout of perf's TRACING_DATA. Sorts the names. */
MUST_CHECK struct error *tracefs_tracing_data(const char *tracefs, struct listing *tracepoints,
					      struct buffer *out);
