/**
 * @file
 * Writes a trace as perf.data, in the file form or the pipe form.
 *
 * Records are copied as they are, in their own byte order, and must come in time order. All that
 * is written besides is what perf 6.1 and later understand.
 */
#pragma once

#include "base/stream.h"
#include "format/perf_data/layout.h"
#include "format/trace.h"

struct perf_writer;

/** The trace and the stream, which must be empty, outlive the writer. */
MUST_CHECK struct error *perf_writer_create(const struct trace *trace, struct stream *stream,
					    bool as_pipe, struct perf_writer **writer);
void perf_writer_destroy(struct perf_writer *writer);
DEFINE_CLEANUP(struct perf_writer, perf_writer_destroy)

/** Returns false, and leaves the record out, if it is one at which perf would stop reading. */
bool perf_writer_add(struct perf_writer *writer, const struct record *record);

/**
 * The file form starts with a header that is known only now. The stream must start past it, and the
 * caller puts the bytes that this returns at offset 0. The pipe form has none.
 */
struct span perf_writer_finish(struct perf_writer *writer);
