/**
 * @file
 * A value as plain text.
 */
#pragma once

#include "base/buffer.h"
#include "schemas/table.h"

/** Text goes as it is, a blob as hex digits, NULL as nothing, and with `hex` an integer as 0x1f. */
void value_add_text(struct buffer *out, struct value value, bool hex);
