/**
 * @file
 * Turns a trace's descriptors into perf's attrs and feature sections, in the records' byte order.
 */
#pragma once

#include "format/perf_data/layout.h"
#include "format/trace_info.h"

/**
 * The smallest size of attr that holds every event's, since perf refuses one larger than its own.
 */
uint32_t perf_attr_size(const struct event_list *events);

void perf_attr_write(struct buffer *out, const struct event_list *events, const struct event *event,
		     uint32_t size);

/** A record of the given type: 0 in the feature section, and HEADER_BUILD_ID in a pipe. */
void perf_build_id_write(struct buffer *out, const struct listed_build_id *listed, uint32_t type,
			 bool big_endian);

/**
 * Appends the trace's tracing data, if it has any. perf refuses tracepoints that have no format, so
 * for a trace that has lost them all it is made up, with names but no fields.
 */
void perf_tracing_data_write(struct buffer *out, const struct trace_info *info);

/**
 * Appends the body of a feature that follows from the descriptors alone: as it was read, or else
 * made up. Returns false if the trace has nothing for it.
 */
bool perf_feature_write(struct buffer *out, const struct trace_info *info, unsigned bit,
			uint32_t attr_size);
