/**
 * @file
 * Text as a field of CSV, which stays text in a spreadsheet and on one line.
 */
#pragma once

#include "base/buffer.h"

void csv_add_text(struct buffer *out, const char *raw, struct buffer *scratch);
