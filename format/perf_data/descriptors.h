/**
 * @file
 * Completes a trace's descriptors from the feature sections and from the records that hold some.
 *
 * In perf's files those records come first. In a pipe and in simpleperf's files they may come
 * anywhere, so these are looked through to their end before any record is given out.
 */
#pragma once

#include "format/perf_data/header.h"

/** Adds a pipe's features to the header. Afterwards every event has a name. */
MUST_CHECK struct error *perf_descriptors_read(struct trace *trace, struct perf_header *header);
