/**
 * @file
 * `xrec --dry-run`: prints the plan as arguments of perf_event_open(2).
 */
#pragma once

#include "record/modes.h"

/** Prints each attr as it would first be tried, and where it would be opened. */
MUST_CHECK struct error *dry_run_print(struct record_options *options, struct modes *modes);
