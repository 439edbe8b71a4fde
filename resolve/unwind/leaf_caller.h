/**
 * @file
 * Finds the one caller that a frame-pointer chain skips.
 *
 * The kernel's chain is the program counter, and then the return address in each frame record from
 * the frame pointer up. A leaf that builds no record, and any function in its prologue or epilogue,
 * leaves the frame pointer at its caller's record, which names only the caller's caller:
 *
 *     main > parse > strlen      fp -> parse's record: { main's fp, return to main }
 *                                sp or lr -> return to parse
 *
 * The chain is strlen, main. The unwind rule for strlen says where the return to parse is.
 */
#pragma once

#include "resolve/unwind/walk.h"

/**
 * Returns the sampled function's return address if the chain lacks it, and 0 in any doubt. `next`
 * is what follows the program counter in the chain. Of the other registers, any may be unknown.
 * `may_be_at_probe` unless the sample is known to be from elsewhere than a uprobe's handler.
 */
uint64_t skipped_leaf_caller(struct walk *walk, uint64_t next, bool may_be_at_probe);

/**
 * Whether the chain's first return address is instead one too many. Around a call of duffzero or
 * duffcopy, Go makes a record for the callee below the stack, and the caller may be sampled then.
 */
bool leaf_has_extra_record(struct walk *walk);
