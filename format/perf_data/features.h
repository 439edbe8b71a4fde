/**
 * @file
 * Turns perf's feature sections into a trace's descriptors.
 */
#pragma once

#include "format/perf_data/header.h"

/** The trace's events must all be there. A malformed section is noted as damage. */
void perf_features_read(struct trace *trace, const struct perf_header *header);

/** Lists the build id in one record, from the feature section or from a pipe. */
bool perf_build_id_read(struct trace_info *info, struct span record);

/** A copy of text that may lack its NUL or be followed by padding. NULL if it is empty. */
const char *perf_text_copy(struct arena *arena, struct span text);

/** Over a section that was kept whole. It is empty if the trace has no such section. */
struct cursor perf_feature_cursor(const struct trace_info *info, enum perf_feature_bit bit);
