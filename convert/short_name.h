/**
 * @file
 * Function names for places where a C++ or Rust name, which can run to kilobytes, does not fit.
 */
#pragma once

#include "base/buffer.h"

#define ELLIPSIS "…"

enum {
	LABEL_BYTES = 40 // about what a box or a table's cell shows
};

/**
 * Template arguments nested deeper than `levels` become `<…>`, unless their brackets do not pair.
 */
void short_name_add_levels(struct buffer *out, const char *name, size_t levels);

/** Adds the name, with no level of arguments if it has more than `longest` bytes. */
void short_name_add(struct buffer *out, const char *name, size_t longest);
