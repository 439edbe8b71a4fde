/**
 * @file
 * Opens a trace with the reader that its content calls for. The caller owns the trace.
 */
#pragma once

#include "format/trace.h"

/** Takes over an input that is a trace, even on failure. Errors name the file. */
MUST_CHECK struct error *trace_from_input(struct input *input, struct trace **trace);

MUST_CHECK struct error *trace_open(const char *path, struct trace **trace);

/** The same records from their start, without the stored names. `first` must outlive the result. */
MUST_CHECK struct error *trace_reopen(const struct trace *first, struct trace **trace);

/** The latest time of any record, or NO_TIME. Its own reading is not disturbed. */
uint64_t trace_last_time(const struct trace *first);

/** Whether it has a side-band record of that type. Its own reading is not disturbed. */
bool trace_has_side_band(const struct trace *trace, uint32_t type);
