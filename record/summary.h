/**
 * @file
 * The last words of a recording: what it got, what it lost, and what to run next.
 */
#pragma once

#include "record/destination.h"
#include "resolve/archive.h"

/**
 * `kernel_drops` are the losses that no larger ring would have saved. `report` is the one of xrep
 * that suits the recording.
 */
void summary_print(const struct archive_totals *totals, uint64_t kernel_drops,
		   const struct destination *destination, const char *report);
