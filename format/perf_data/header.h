/**
 * @file
 * The header of a perf.data file: its events, and where its records and feature sections are.
 */
#pragma once

#include "format/perf_data/layout.h"
#include "format/trace.h"

/** Spans point into the file, or into the arena of the trace's descriptors. */
struct perf_header {
	bool is_pipe; // all else is then told by records
	struct span records;
	struct span event_types;	     // {u64 config; char name[64]} each, in old files
	bool listed[FEATURE_COUNT];	     // in the bitmap, whether or not the section survives
	struct span features[FEATURE_COUNT]; // `data` is NULL where there is none
};

/** Fills a zeroed header, and gives the trace its byte order and the events of a file. */
MUST_CHECK struct error *perf_header_read(struct trace *trace, struct perf_header *header);
