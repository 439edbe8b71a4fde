/**
 * @file
 * Fits printable UTF-8 into the columns of a terminal. LC_CTYPE must be a UTF-8 locale.
 */
#pragma once

#include "base/buffer.h"

size_t shorten_width_of(const char *text);

/**
 * Adds the text in at most `width` columns, which is not 0. Template arguments go first, from the
 * innermost out, and then scopes and folders, the middle of a plain name, or the end of a line of
 * code.
 */
void shorten_add(struct buffer *out, const char *text, size_t width);
