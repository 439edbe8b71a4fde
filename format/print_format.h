/**
 * @file
 * A tracepoint's sample as the line of text that its print format describes.
 */
#pragma once

#include "format/tracepoints.h"

struct print_format;

/** What the pointers in a sample point to. */
struct print_context {
	const struct tracepoints *tracepoints;
	/** Adds the name of the kernel function at an address, or returns false. */
	bool (*name_function)(void *owner, uint64_t address, bool with_offset, struct buffer *out);
	void *owner;
};

/** Returns NULL for a format that uses what is not understood. The arena holds the result. */
const struct print_format *print_format_parse(const struct tracepoint *tracepoint,
					      struct arena *arena);

/** Adds the line, which may hold any byte but NUL. */
void print_format_add(const struct print_format *format, struct span raw,
		      const struct print_context *context, struct buffer *out);
