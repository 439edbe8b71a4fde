/**
 * @file
 * Makes bytes from a trace safe to store and to show.
 */
#pragma once

#include "base/buffer.h"

/** Adds the bytes as valid UTF-8: a NUL or a stray byte becomes `\xNN`. */
void text_add_utf8(struct buffer *out, const void *data, size_t size);

/** As text_add_utf8(), and control characters become `\xNN` too: fit for a terminal or a line. */
void text_add_printable(struct buffer *out, const char *text);

/** Adds a word, in quotes if a shell would otherwise split or expand it. */
void text_add_shell_word(struct buffer *out, const char *word);

/** Undoes that for the first word of a line of them. Returns where the next word starts. */
const char *text_take_shell_word(struct buffer *out, const char *line);

/** Adds a size such as "912 B" or "4.2 MB". */
void text_add_size(struct buffer *out, uint64_t bytes);

/** Adds a count such as "1,204,993". */
void text_add_count(struct buffer *out, uint64_t count);

/** Adds enough digits to read back as the same number. */
void text_add_exact_real(struct buffer *out, double real);

/** Nanoseconds since the epoch, as in 2027-01-02T17:58:45.700Z. */
void text_add_wall_time(struct buffer *out, uint64_t wall_ns);

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);
	return length >= wanted && !strcmp(text + length - wanted, suffix);
}
