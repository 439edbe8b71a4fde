/**
 * @file
 * The pieces of the line formats in which kernels and JIT compilers list their symbols.
 */
#pragma once

#include "base/cursor.h"

/** Takes a line and gives it without its LF or CRLF, which the last one may lack. */
static inline struct cursor text_take_line(struct cursor *text)
{
	const uint8_t *newline = memchr(text->at, '\n', text->left);
	struct cursor line =
		cursor_slice(text, newline ? (size_t)(newline - text->at) : text->left);
	cursor_bytes(text, newline != NULL);
	line.left -= line.left && line.at[line.left - 1] == '\r';
	return line;
}

static inline bool text_is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t';
}

/** Takes one or more blanks, or fails. */
static inline void text_take_blanks(struct cursor *line)
{
	if (!text_is_blank(cursor_u8(line)))
		cursor_fail(line);
	while (line->left && text_is_blank(*line->at))
		cursor_u8(line);
}

/** Takes a hex number with or without `0x`, or fails. */
static inline uint64_t text_take_hex(struct cursor *line)
{
	// One more than each digit's value.
	static const uint8_t digits[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
		12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
	};
	if (line->left > 2 && line->at[0] == '0' && (line->at[1] | 0x20) == 'x')
		cursor_bytes(line, 2);
	uint64_t value = 0;
	size_t count = 0;
	for (; count < line->left && digits[line->at[count]]; count++)
		value = value << 4 | (uint8_t)(digits[line->at[count]] - 1);
	if (!count || count > 16)
		cursor_fail(line);
	cursor_bytes(line, count);
	return value;
}
