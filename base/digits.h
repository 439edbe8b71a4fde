/**
 * @file
 * Numbers as text, eight digits at a time. Each writer needs DIGITS_ROOM bytes, some of which it
 * may fill with rubbish, and returns the end of the text.
 */
#pragma once

#include "base/cursor.h"

enum {
	DIGITS_ROOM = 32
};

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline unsigned decimal_length(uint64_t value)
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
static inline uint64_t eight_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
	uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
	return tens | (twos - tens * 10) << 8;
}

static inline uint8_t *digits_put_last(uint8_t *at, uint32_t value, unsigned count)
{
	store_u64(at, (eight_digits(value) | EACH_BYTE('0')) >> 8 * (8 - count), false);
	return at + count;
}

/* Lengths come from values and not from digits, so that what follows need not wait for those. */
static inline uint8_t *digits_put_decimal(uint8_t *at, uint64_t value)
{
	const uint64_t eight = 100000000;
	if (value < 10) {
		*at = '0' + value;
		return at + 1;
	}
	unsigned length = decimal_length(value);
	if (length <= 8)
		return digits_put_last(at, value, length);
	uint64_t high = value / eight;
	if (unlikely(length > 16))
		at = digits_put_last(at, high / eight, length - 16);
	at = digits_put_last(at, high % eight, MIN(length - 8, 8));
	return digits_put_last(at, value % eight, 8);
}

static inline uint8_t *digits_put_signed(uint8_t *at, int64_t value)
{
	*at = '-';
	return digits_put_decimal(at + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static inline unsigned hex_length(uint64_t value)
{
	return (67 - __builtin_clzll(value | 1)) / 4;
}

/** Its highest digit is in the highest byte. */
static inline uint64_t eight_hex_digits(uint32_t value)
{
	uint64_t spread = ((uint64_t)value << 16 | value) & UINT64_C(0x0000ffff0000ffff);
	spread = (spread << 8 | spread) & UINT64_C(0x00ff00ff00ff00ff);
	spread = (spread << 4 | spread) & EACH_BYTE(15);
	uint64_t letters = (spread + EACH_BYTE(6)) >> 4 & EACH_BYTE(1);
	return spread + EACH_BYTE('0') + letters * ('a' - '0' - 10);
}

static inline uint8_t *digits_put_hex(uint8_t *at, uint64_t value)
{
	unsigned length = hex_length(value);
	value <<= 4 * (16 - length);
	store_u64(at, eight_hex_digits(value >> 32), true);
	store_u64(at + 8, eight_hex_digits(value), true);
	return at + length;
}
