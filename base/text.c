#include "base/text.h"

#include <time.h>

/** The length of the well-formed UTF-8 sequence at `at`, or 0 (Unicode, table 3-7). */
static size_t sequence_length(const uint8_t *at, size_t left)
{
	if (at[0] < 0x80)
		return 1;
	size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
	if (at[0] < 0xc2 || at[0] > 0xf4 || length > left)
		return 0;
	uint8_t low = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
	uint8_t high = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
	for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf)
		if (at[i] < low || at[i] > high)
			return 0;
	return length;
}

static bool is_control(const uint8_t *sequence)
{
	return sequence[0] < ' ' || sequence[0] == 0x7f ||
	       (sequence[0] == 0xc2 && sequence[1] < 0xa0);
}

static void add_escaped(struct buffer *out, const uint8_t *bytes, size_t size, bool controls)
{
	size_t copied = 0;
	for (size_t i = 0; i < size;) {
		if (likely(bytes[i] >= ' ' && bytes[i] < 0x7f)) {
			i++;
			continue;
		}
		size_t length = bytes[i] ? sequence_length(bytes + i, size - i) : 0;
		if (length && !(controls && is_control(bytes + i))) {
			i += length;
			continue;
		}
		buffer_add(out, bytes + copied, i - copied);
		buffer_printf(out, "\\x%02x", bytes[i]);
		copied = ++i;
	}
	if (copied < size)
		buffer_add(out, bytes + copied, size - copied);
}

void text_add_utf8(struct buffer *out, const void *data, size_t size)
{
	add_escaped(out, data, size, false);
}

void text_add_printable(struct buffer *out, const char *text)
{
	add_escaped(out, (const uint8_t *)text, strlen(text), true);
}

const char *text_take_shell_word(struct buffer *out, const char *line)
{
	for (bool is_quoted = false; *line && (is_quoted || *line != ' '); line++) {
		if (*line == '\'')
			is_quoted = !is_quoted;
		else if (*line == '\\' && !is_quoted && line[1])
			buffer_add_byte(out, *++line);
		else
			buffer_add_byte(out, *line);
	}
	return line + (*line == ' ');
}

void text_add_size(struct buffer *out, uint64_t bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB" };
	double size = bytes;
	size_t unit = 0;
	for (; size >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		size /= 1000;
	buffer_printf(out, "%.*f %s", unit && size < 99.95, size, units[unit]);
}

void text_add_count(struct buffer *out, uint64_t count)
{
	if (count >= 1000) {
		text_add_count(out, count / 1000);
		buffer_add_byte(out, ',');
	}
	buffer_add_padded_decimal(out, count % 1000, count >= 1000 ? 3 : 0, '0');
}

void text_add_shell_word(struct buffer *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789%+,-./:=@_";
	if (*word && !word[strspn(word, plain)]) {
		buffer_add_text(out, word);
		return;
	}
	buffer_add_byte(out, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			buffer_add_text(out, "'\\'");
		buffer_add_byte(out, *word);
	}
	buffer_add_byte(out, '\'');
}

void text_add_wall_time(struct buffer *out, uint64_t wall_ns)
{
	char seconds[32];
	strftime(seconds, sizeof(seconds), "%FT%T",
		 gmtime_r(&(time_t){ wall_ns / NS_PER_S }, &(struct tm){ 0 }));
	buffer_printf(out, "%s.%03uZ", seconds, (unsigned)(wall_ns / NS_PER_MS % 1000));
}

void text_add_exact_real(struct buffer *out, double real)
{
	size_t start = out->size;
	buffer_printf(out, "%.15g", real);
	if (strtod(buffer_text(out) + start, NULL) != real) {
		out->size = start;
		buffer_printf(out, "%.17g", real);
	}
}
