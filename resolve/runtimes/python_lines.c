#include "resolve/runtimes/python_lines.h"

/** To 3.9: each pair of bytes steps to where a new line starts, and to that line. */
static int64_t in_line_starts(struct cursor c, int64_t line, int64_t position)
{
	for (int64_t start = 0; c.left >= 2 && (start += cursor_u8(&c)) <= position;)
		line += (int8_t)cursor_u8(&c);
	return line;
}

/** 3.10: each pair is the size of a range of code, and the step to its line. */
static int64_t in_line_ranges(struct cursor c, int64_t line, int64_t position)
{
	for (int64_t end = 0; c.left >= 2;) {
		end += cursor_u8(&c);
		int8_t step = (int8_t)cursor_u8(&c);
		line += step == INT8_MIN ? 0 : step;
		if (position < end)
			return step == INT8_MIN ? 0 : line;
	}
	return 0;
}

/** Six bits to a byte, the lowest first, with the sign in the lowest bit. */
static int64_t read_step(struct cursor *c)
{
	uint64_t value = 0;
	uint8_t byte = 0x40;
	for (unsigned shift = 0; byte & 0x40 && shift < 32; shift += 6)
		value |= (uint64_t)((byte = cursor_u8(c)) & 0x3f) << shift;
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/** From 3.11: an entry starts with the only byte that has its top bit set, as `1 form:4 words:3`.
 */
static int64_t in_locations(struct cursor c, int64_t line, int64_t position)
{
	enum {
		SAME_LINE = 10, // and the two that follow go on by one line and by two
		NO_COLUMNS = 13,
		NO_LOCATION = 15,
	};
	for (int64_t end = 0; c.left;) {
		uint8_t first = cursor_u8(&c), form = first >> 3 & 15;
		if (!(first & 0x80))
			continue;
		if (form >= SAME_LINE && form != NO_LOCATION)
			line += form < NO_COLUMNS ? form - SAME_LINE : read_step(&c);
		if (position < (end += 2L * ((first & 7) + 1)))
			return form == NO_LOCATION ? 0 : line;
	}
	return 0;
}

uint32_t python_line_at(unsigned minor, struct span table, uint32_t first_line, int64_t position)
{
	struct cursor c = cursor_of(table.data, table.size, false);
	int64_t line = position < 0  ? first_line
		       : minor <= 9  ? in_line_starts(c, first_line, position)
		       : minor == 10 ? in_line_ranges(c, first_line, position)
				     : in_locations(c, first_line, position);
	return line > 0 && line <= INT32_MAX ? line : 0;
}
