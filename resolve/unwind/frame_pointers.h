/**
 * @file
 * Steps through code that no table describes: generated code, hand-written code and stubs.
 *
 * A frame pointer may be any value, so each step is checked against the maps and the code.
 */
#pragma once

#include "resolve/unwind/walk.h"

/** Moves to the caller of a frame whose rule is RULE_NONE or RULE_STUB, or says why it cannot. */
enum chain_end step_without_table(struct walk *walk, const struct rule *rule);

/** Whether a word that a frame record holds can be the return address of the code at `pc`. */
bool can_return_to(struct walk *walk, uint64_t pc, uint64_t address);

/** Whether a return address that no call precedes is where a coroutine or a goroutine starts. */
bool is_synthetic_root(struct walk *walk, uint64_t address);

/** Code can do what an inferred rule does not foresee, so the result must look like a return. */
enum chain_end step_by_inference(struct walk *walk, const struct rule *rule);

/** Whether the call before a return address went straight to a small function that holds `pc`. */
bool calls_code_at(const struct walk *walk, uint64_t return_address, uint64_t pc);
