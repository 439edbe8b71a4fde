#include "base/md5.h"

#include <endian.h>
#include <math.h>

enum {
	BLOCK_SIZE = 64,
	STEPS = 64, // in four rounds
};

static void add_block(uint32_t state[4], const uint32_t sines[STEPS], const uint8_t *block)
{
	static const struct {
		uint8_t first_word, word_stride, rotations[4];
	} rounds[] = { { 0, 1, { 7, 12, 17, 22 } },
		       { 1, 5, { 5, 9, 14, 20 } },
		       { 5, 3, { 4, 11, 16, 23 } },
		       { 0, 7, { 6, 10, 15, 21 } } };
	uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
	for (size_t step = 0; step < STEPS; step++) {
		size_t round = step / 16;
		uint32_t mixes[] = { (b & c) | (~b & d), (b & d) | (c & ~d), b ^ c ^ d,
				     c ^ (b | ~d) };
		size_t word = (rounds[round].first_word + rounds[round].word_stride * step) % 16;
		uint32_t sum = a + mixes[round] + sines[step] + load_u32(block + 4 * word, false);
		unsigned rotation = rounds[round].rotations[step % 4];
		a = d;
		d = c;
		c = b;
		b += sum << rotation | sum >> (32 - rotation);
	}
	state[0] += a;
	state[1] += b;
	state[2] += c;
	state[3] += d;
}

void md5_digest(struct span bytes, uint8_t digest[MD5_SIZE])
{
	uint32_t sines[STEPS];
	for (int step = 0; step < STEPS; step++)
		sines[step] = ldexp(fabs(sin(step + 1)), 32);
	uint32_t state[4] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 };
	size_t rest = bytes.size % BLOCK_SIZE;
	for (size_t at = 0; at < bytes.size - rest; at += BLOCK_SIZE)
		add_block(state, sines, bytes.data + at);

	// The rest, a set bit, zeros, and the length in bits.
	uint8_t tail[2 * BLOCK_SIZE] = { 0 };
	if (rest)
		memcpy(tail, bytes.data + bytes.size - rest, rest);
	tail[rest] = 0x80;
	uint64_t bits = htole64((uint64_t)bytes.size * 8);
	size_t tail_size = rest + sizeof(bits) < BLOCK_SIZE ? BLOCK_SIZE : 2 * BLOCK_SIZE;
	memcpy(tail + tail_size - sizeof(bits), &bits, sizeof(bits));
	for (size_t at = 0; at < tail_size; at += BLOCK_SIZE)
		add_block(state, sines, tail + at);
	for (size_t i = 0; i < MD5_SIZE; i++)
		digest[i] = state[i / 4] >> i % 4 * 8;
}
