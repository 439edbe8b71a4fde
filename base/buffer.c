#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/digits.h"

static const char hex_digits[] = "0123456789abcdef";

void buffer_add_decimal(struct buffer *b, uint64_t value)
{
	buffer_end_at(b, digits_put_decimal(buffer_reserve(b, DIGITS_ROOM), value));
}

void buffer_add_signed(struct buffer *b, int64_t value)
{
	buffer_end_at(b, digits_put_signed(buffer_reserve(b, DIGITS_ROOM), value));
}

void buffer_add_hex(struct buffer *b, uint64_t value)
{
	buffer_end_at(b, digits_put_hex(buffer_reserve(b, DIGITS_ROOM), value));
}

void buffer_add_padded_decimal(struct buffer *b, uint64_t value, unsigned width, char pad)
{
	unsigned length = decimal_length(value);
	if (width > length)
		buffer_add_repeated(b, pad, width - length);
	buffer_add_decimal(b, value);
}

void buffer_add_padded_hex(struct buffer *b, uint64_t value, unsigned width, char pad)
{
	unsigned length = hex_length(value);
	if (width > length)
		buffer_add_repeated(b, pad, width - length);
	buffer_add_hex(b, value);
}

void buffer_add_hex_bytes(struct buffer *b, const void *data, size_t size)
{
	const uint8_t *bytes = data;
	uint8_t *digits = buffer_extend(b, 2 * size);
	for (size_t i = 0; i < size; i++) {
		*digits++ = hex_digits[bytes[i] >> 4];
		*digits++ = hex_digits[bytes[i] & 15];
	}
}

void buffer_printf(struct buffer *b, const char *format, ...)
{
	for (size_t room = 128;;) {
		va_list arguments;
		va_start(arguments, format);
		int length =
			vsnprintf((char *)buffer_reserve(b, room), room + 1, format, arguments);
		va_end(arguments);
		if (length < 0)
			mem_exhausted();
		if ((size_t)length <= room) {
			b->size += length;
			return;
		}
		room = length;
	}
}

char *buffer_take_text(struct buffer *b)
{
	char *text = buffer_text(b);
	*b = (struct buffer){ 0 };
	return text;
}

void buffer_deinit(struct buffer *b)
{
	free(b->data);
	*b = (struct buffer){ 0 };
}
