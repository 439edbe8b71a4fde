/**
 * @file
 * Reads perf.data in its file, pipe and folder forms.
 */
#pragma once

#include "format/trace.h"

/** Fills in the trace, whose input is set, and gives it its source of records. */
MUST_CHECK struct error *perf_reader_open(struct trace *trace);
