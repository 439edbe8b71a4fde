/**
 * @file
 * Steps through code that a table describes, and makes up for what some tables leave out.
 */
#pragma once

#include "resolve/unwind/walk.h"

/** Moves to the caller of a frame whose rule is RULE_TABLE, or says why it cannot. */
enum chain_end step_by_table(struct walk *walk, const struct rule *rule);
