/**
 * @file
 * Function names for places where a C++ or Rust name, which can run to kilobytes, does not fit.
 */
#pragma once

#include "base/buffer.h"

enum {
	LABEL_BYTES = 40 // about what a box or a table's cell shows
};

/**
 * Adds the name. If it has more than `longest` bytes, each list of template arguments becomes
 * `<…>`, unless its brackets do not pair up.
 */
void short_name_add(struct buffer *out, const char *name, size_t longest);
