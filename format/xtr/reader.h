/**
 * @file
 * Reads a .xtr file: finds its blocks, takes in descriptors and names, then merges the records.
 */
#pragma once

#include "format/trace.h"

/** Fills in the trace, whose input is set, and gives it its source of records. */
MUST_CHECK struct error *xtr_reader_open(struct trace *trace);
