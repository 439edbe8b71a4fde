/**
 * @file
 * Finds where to probe a function: at its entry, and wherever it may be left.
 *
 * A probe overwrites a byte. In the midst of an instruction, or in data, that would change what the
 * program does, so a function is refused unless all of it is explained as code.
 */
#pragma once

#include "format/questions.h"
#include "record/calls/instructions.h"
#include "record/calls/program.h"

struct probe_site {
	uint64_t file_offset;
	unsigned role; // bits of enum probe_role
	uint32_t pop;  // how far the stack pointer is below that of the entry
};

typedef VECTOR(struct probe_site) probe_sites;

enum entry_site {
	ENTRY_WITH_ARGUMENTS, // before any register has changed
	ENTRY_CHEAPEST,
};

/** Appends the function's sites, its entry first, or says why it cannot be probed. */
MUST_CHECK struct error *probe_sites_find(struct decoder *decoder, const struct program *program,
					  const struct code_symbol *function, enum entry_site entry,
					  probe_sites *sites);
