/**
 * @file
 * What the `xtr` output shares with `perf`.
 */
#pragma once

#include "convert/conversion.h"

/** Writes the selected records of the trace as .xtr, to a descriptor that stays the caller's. */
MUST_CHECK struct error *xtr_archive(struct conversion *conversion, struct trace *trace, int fd,
				     const char *name);
