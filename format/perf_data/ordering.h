/**
 * @file
 * Puts the records of one or more streams in time order, without copying them.
 *
 * perf copies its rings out one after another, so a file is made of runs that are each in order. A
 * scan goes ahead and notes where the runs are, and a heap merges them. Memory follows the number
 * of runs and not of records, and pages of the file are given back as they are passed.
 *
 * Equal times keep their order in the file. A record without a time comes as early as it can, as in
 * perf, except where side-band records never have one: these stay beside their neighbours.
 */
#pragma once

#include "format/perf_data/record_stream.h"

/** The trace's events must be whole. */
struct ordering *ordering_create(struct trace *trace);

/** Adds records that lie in the trace's own file. */
void ordering_add(struct ordering *ordering, struct span records);

/** Adds a file of a folder that holds one ring's records, and takes it over. */
void ordering_add_ring(struct ordering *ordering, const struct mapped_file *file, const char *name);

/** Destroying the source destroys the ordering. */
struct record_source *ordering_source(struct ordering *ordering);
