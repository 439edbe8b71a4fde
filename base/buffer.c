#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

static const char hex_digits[] = "0123456789abcdef";

static unsigned decimal_length(uint64_t value)
{
	static const uint64_t powers[] = {
		0,    1e1,  1e2,  1e3,	1e4,  1e5,  1e6,  1e7,	1e8,  1e9,
		1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
	};
	// 1233 / 4096 is just under log10(2).
	unsigned guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
	return guess + (value >= powers[guess]);
}

/** The eight digits of a number below 10^8, a byte each from the lowest, split in parallel. */
static uint64_t eight_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
	uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
	return tens | (twos - tens * 10) << 8;
}

void buffer_add_decimal(struct buffer *b, uint64_t value)
{
	const uint32_t eight = 100000000;
	if (value < 10) {
		buffer_add_byte(b, '0' + value);
		return;
	}
	bool is_long = value >= eight;
	if (is_long) {
		buffer_add_decimal(b, value / eight);
		value %= eight;
	}
	uint64_t digits = eight_digits(value);
	// From the value and not from its digits, so that what follows need not wait for those.
	unsigned skipped = is_long ? 0 : 8 - decimal_length(value);
	store_u64(buffer_reserve(b, 8), (digits | UINT64_C(0x3030303030303030)) >> 8 * skipped,
		  false);
	b->size += 8 - skipped;
}

void buffer_add_signed(struct buffer *b, int64_t value)
{
	if (value < 0)
		buffer_add_byte(b, '-');
	buffer_add_decimal(b, value < 0 ? -(uint64_t)value : (uint64_t)value);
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
	unsigned length = (67 - __builtin_clzll(value | 1)) / 4;
	if (width > length)
		buffer_add_repeated(b, pad, width - length);
	for (uint8_t *digits = buffer_extend(b, length); length; value >>= 4)
		digits[--length] = hex_digits[value & 15];
}

void buffer_add_hex(struct buffer *b, uint64_t value)
{
	buffer_add_padded_hex(b, value, 0, 0);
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
