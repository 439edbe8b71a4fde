/**
 * @file
 * Makes the user part of a call chain from the calls that the CPU recorded (`--call-graph lbr`).
 *
 * Such an event's branch records are the calls that have not returned, innermost first. The kernel
 * still follows frame pointers, which are of no use beyond the address at which user code stopped.
 * No record's bytes change.
 */
#pragma once

#include "format/trace.h"

/** Wraps the trace's source of records, if any of its events records calls. */
void lbr_stacks_attach(struct trace *trace);
