/**
 * @file
 * What Android's simpleperf adds to perf.data: event names, late ids, kallsyms and symbols.
 *
 * Its symbols have the addresses of their ELF files, and placing them takes the mappings. So every
 * record is shown first, and the feature sections are read after that.
 */
#pragma once

#include "format/perf_data/header.h"
#include "format/perf_data/record_stream.h"

struct simpleperf *simpleperf_create(struct trace *trace);
void simpleperf_destroy(struct simpleperf *simpleperf);
DEFINE_CLEANUP(struct simpleperf, simpleperf_destroy)

/** Ignores records that are not its concern. Returns false for a malformed one. */
bool simpleperf_see_record(struct simpleperf *simpleperf, const struct raw_record *record);

/** Names the events that have no name, and stores the symbols. */
void simpleperf_read_features(struct simpleperf *simpleperf, const struct perf_header *header);
