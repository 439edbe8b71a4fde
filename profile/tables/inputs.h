/**
 * @file
 * Reads an input of any kind into a profile.
 */
#pragma once

#include "profile/select/reading.h"

/** It takes the input over. Damage is no error: the trace's row tells of it. */
MUST_CHECK struct error *profile_read(struct profile *profile, struct input *input,
				      const struct reading_config *config);
