/**
 * @file
 * The summary that xrec prints at the end: what it recorded, what it lost, and what to run next.
 */
#pragma once

#include "record/destination.h"
#include "record/rings.h"
#include "resolve/archive/archive.h"

/** What the recorder knows of why samples are missing. */
struct shortfall {
	uint64_t throttles;
	enum ring_limit ring_limit;
	const struct cpu_ledger *ledger;
	const struct plan *plan;
};

/** `report` is the one of xrep that suits the recording. */
void summary_print(const struct archive_totals *totals, const struct shortfall *shortfall,
		   const struct destination *destination, const char *report);
