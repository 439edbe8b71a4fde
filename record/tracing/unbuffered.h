/**
 * @file
 * Tells whether a Python's standard streams are unbuffered, in which case it must not be traced.
 *
 * A signal that a traced thread ignores still cuts its blocked write short, and such a stream drops
 * the rest. A tracer cannot be sure to finish the write: if another thread takes the signal, the
 * writer returns without a stop.
 */
#pragma once

#include "record/python_processes.h"

/** The interpreter need not have started up yet. */
bool unbuffered_is_on(const struct python_program *program);
