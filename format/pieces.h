/**
 * @file
 * Reads the pieces of a recording that was rotated as one trace, with one of them open at a time.
 *
 * To stand alone, a piece opens with a snapshot of the tasks and their waits, and closes with a
 * pause:
 *
 *     snapshot  FINISHED_INIT  records  FINISHED_ROUND  pause
 *
 * The very first has no snapshot, and the very last no such close. Where two pieces meet, both are
 * passed over, and the records are those that an unrotated recording would have had.
 */
#pragma once

#include "format/trace.h"

/** Takes a trace whose input has pieces, and which has been opened as the first of them. */
void pieces_attach(struct trace *trace);
