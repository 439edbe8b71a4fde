/**
 * @file
 * A recording that was appended bit by bit is several rows of `traces`, but has one start and end.
 */
#pragma once

#include "profile/model/profile.h"

/**
 * Gives the traces from `first_id` on, which came from a database, the times that `+2s`, `-30s` and
 * `17:58:45` go by. Those of one recording that follow each other without a gap get the same.
 */
void stretches_join(struct profile *profile, uint32_t first_id);
