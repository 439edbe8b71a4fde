/**
 * @file
 * Says what an input is about, where a format has no place for it.
 */
#pragma once

#include "convert/formats.h"

/** Once the output is written. */
void omissions_note(struct conversion *conversion, const struct output_format *format);
