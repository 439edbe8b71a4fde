/**
 * @file
 * Rules for Go, from the frame sizes in its runtime's own table, which stripping leaves in.
 *
 * On arm64 a Go function saves its return address at the stack pointer, and its caller's frame
 * pointer in the word below, which no stack copy holds. So frame pointers alone cannot leave the
 * sampled frame, while its size can:
 *
 *     sp + size       the caller's return address      <- the caller's sp
 *     sp + size - 8   the caller's saved fp            <- the caller's fp
 *                     locals
 *     sp              the return address               <- the copy starts here
 *     sp - 8          the saved fp                     <- fp
 */
#pragma once

#include "resolve/symbols/go_table.h"
#include "resolve/unwind/rule.h"

/** Leaves the draft alone, and returns false, for code that only frame pointers can get out of. */
bool go_draft_rule(const struct go_frame *frame, const struct architecture *arch,
		   struct rule *draft);
