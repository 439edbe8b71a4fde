/**
 * @file
 * Infers a rule for x86-64 code that has neither a table nor a frame pointer, as in musl and in
 * hand-written routines: it follows the instructions from an address to a `ret`, and notes what
 * they pop. Code that aligns its stack takes the old stack pointer back from a register or from its
 * frame, and the rule then does the same. A finder serves one file and one thread.
 */
#pragma once

#include "base/arena.h"
#include "resolve/unwind/rule.h"

struct epilogue_finder *epilogue_finder_create(void);
void epilogue_finder_destroy(struct epilogue_finder *finder);

/** Fills in the draft's locations, or leaves it alone if no path leads to a plain return. */
void epilogue_draft_rule(struct epilogue_finder *finder, struct span file, uint64_t file_offset,
			 bool is_return, struct arena *arena, struct rule *draft);
