/**
 * @file
 * A tracepoint's sample as the line of text that its print format describes.
 */
#pragma once

#include "format/tracepoints.h"

struct print_format;

/** Adds the name of the kernel function at an address, or returns false. */
typedef bool function_namer(void *context, uint64_t address, bool with_offset, struct buffer *out);

/** Returns NULL for a format that uses what is not understood. The arena holds the result. */
const struct print_format *print_format_parse(const struct tracepoint *tracepoint,
					      struct arena *arena);

/** Adds the line, which may hold any byte but NUL. */
void print_format_add(const struct print_format *format, struct span raw, function_namer *name,
		      void *context, struct buffer *out);
