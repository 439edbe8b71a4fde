/**
 * @file
 * Tells the user of each option or term that no event of a plan makes use of.
 */
#pragma once

#include "record/plan.h"

void unused_options_note(const struct plan *plan);
