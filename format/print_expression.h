/**
 * @file
 * The C expressions in a tracepoint's print format, parsed once and evaluated for each sample.
 *
 * This is the part of C that such formats mostly use: integers, strings, fields, operators, and the
 * kernel's helpers for strings, flags and symbolic values. Arithmetic is signed and 64 bits wide.
 * No input makes it read outside a sample, trap or recurse without bound.
 */
#pragma once

#include "format/tracepoints.h"

struct expression;

struct expression_parser {
	const struct tracepoint *tracepoint;
	struct arena *arena; // holds the expressions
	const char *at;
	unsigned depth;
	bool failed; // on what is not understood; it is sticky
};

/** Takes the punctuation, if that comes next. */
bool expression_accept(struct expression_parser *parser, const char *token);

/** Takes one or more adjacent string literals. */
const char *expression_parse_string(struct expression_parser *parser);

/** The result is of no use if the parser has failed. */
const struct expression *expression_parse(struct expression_parser *parser);

int64_t expression_integer(const struct expression *expression, struct span raw);

/** Adds what `%s` would show. A pointer is looked up among the set's texts. */
void expression_add_text(const struct expression *expression, struct span raw,
			 const struct tracepoints *set, struct buffer *out);

/** The bytes of the field that the expression names. Empty if it is anything else. */
struct span expression_bytes(const struct expression *expression, struct span raw);
