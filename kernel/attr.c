#include "kernel/attr.h"

#include <assert.h>

static_assert(sizeof(struct attr) == 144, "struct attr has the kernel's layout");

static void swap_fields(struct attr *attr)
{
	static const uint8_t widths[] = { 4, 4, 8, 8, 8, 8, 8, 4, 4, 8, 8, 8,
					  8, 4, 4, 8, 4, 2, 2, 4, 4, 8, 8, 8 };
	uint8_t *field = (uint8_t *)attr;
	for (size_t i = 0; i < ARRAY_SIZE(widths); field += widths[i++]) {
		for (size_t low = 0, high = widths[i] - 1; low < high; low++, high--) {
			uint8_t byte = field[low];
			field[low] = field[high];
			field[high] = byte;
		}
	}
}

/** A big-endian compiler lays bit fields out from the top, but keeps each one's own order. */
static uint64_t mirror_flags(uint64_t flags)
{
	uint64_t mirrored = 0;
	for (unsigned bit = 0; bit < 64; bit++)
		mirrored |= (flags >> bit & 1) << (63 - bit);
	return mirrored;
}

static uint64_t exchange_precise_bits(uint64_t flags)
{
	uint64_t precise = flags & ATTR_PRECISE_MASK;
	return precise && precise != ATTR_PRECISE_MASK ? flags ^ ATTR_PRECISE_MASK : flags;
}

void attr_decode(struct span raw, bool big_endian, struct attr *attr)
{
	*attr = (struct attr){ 0 };
	memcpy(attr, raw.data, MIN(raw.size, sizeof(*attr)));
	if (big_endian != HOST_BIG_ENDIAN)
		swap_fields(attr);
	if (big_endian)
		attr->flags = exchange_precise_bits(mirror_flags(attr->flags));
}

void attr_encode(const struct attr *attr, bool big_endian, uint8_t *raw, size_t size)
{
	struct attr copy = *attr;
	copy.size = size;
	if (big_endian)
		copy.flags = mirror_flags(exchange_precise_bits(copy.flags));
	if (big_endian != HOST_BIG_ENDIAN)
		swap_fields(&copy);
	memcpy(raw, &copy, MIN(size, sizeof(copy)));
}

uint32_t attr_needed_size(const struct attr *attr)
{
	size_t size = sizeof(*attr);
	while (size > ATTR_SMALLEST_SIZE && !load_u64((const uint8_t *)attr + size - 8, false))
		size -= 8;
	// The register mask and the stack size arrived together.
	return size == offsetof(struct attr, sample_stack_user) ? size + 8 : size;
}
