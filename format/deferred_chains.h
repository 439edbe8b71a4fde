/**
 * @file
 * Joins the user part of a call chain, which the kernel may write later, to its samples.
 *
 * The kernel writes that part when the task returns to user mode. From a sample that waits for it,
 * all records are held back, so that their order stays. The wait is bounded: a sample whose task
 * stays in the kernel too long goes out with the kernel part alone. No record's bytes change.
 */
#pragma once

#include "format/trace.h"

enum {
	MAX_DEFERRED_BYTES = 64 << 20
};

/** Wraps the trace's source of records, if any of its events defers its chains. */
void deferred_chains_attach(struct trace *trace);
