/**
 * @file
 * Counts why stacks end where they do.
 */
#pragma once

#include "profile/model/profile.h"

/** Adds the rows for the profile's `stack_totals` from `first_total` on, whose stacks are named. */
void stack_ends_add(struct profile *profile, size_t first_total);
