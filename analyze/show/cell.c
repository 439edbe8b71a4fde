#include "analyze/show/cell.h"

#include <math.h>

#include "base/text.h"

enum cell_style cell_style_of(const char *column)
{
	static const struct {
		const char *last_word;
		enum cell_style style;
	} styles[] = {
		{ "percent", CELL_PERCENT }, { "change", CELL_CHANGE },	  { "ns", CELL_DURATION },
		{ "bytes", CELL_SIZE },	     { "address", CELL_ADDRESS }, { "pid", CELL_EXACT },
		{ "tid", CELL_EXACT },	     { "cpu", CELL_EXACT },	  { "line", CELL_EXACT },
		{ "id", CELL_EXACT },
	};
	const char *last_break = strrchr(column, '_');
	for (size_t i = 0; i < ARRAY_SIZE(styles); i++)
		if (!strcmp(last_break ? last_break + 1 : column, styles[i].last_word))
			return styles[i].style;
	return CELL_NUMBER;
}

void cell_add_heading(struct buffer *out, const char *column)
{
	enum cell_style style = cell_style_of(column);
	// It stands beside the share that says "self" or "own".
	bool is_plain = !strcmp(column, "self_samples") || !strcmp(column, "own_samples");
	AUTO_FREE char *heading = mem_strdup(is_plain ? "samples" : column);
	char *last_break = strrchr(heading, '_');
	if (last_break && (style == CELL_PERCENT || style == CELL_DURATION || style == CELL_SIZE))
		*last_break = 0;
	for (char *at = heading; (at = strchr(at, '_'));)
		*at = ' ';
	text_add_printable(out, heading);
}

static void add_duration(struct buffer *out, double ns)
{
	static const char *const units[] = { "ns", "µs", "ms", "s" };
	size_t unit = 0;
	for (; fabs(ns) >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	int decimals = !unit || fabs(ns) >= 99.95 ? 0 : fabs(ns) >= 9.995 ? 1 : 2;
	buffer_printf(out, "%.*f %s", decimals, ns, units[unit]);
}

static void add_count(struct buffer *out, int64_t count)
{
	if (count < 0)
		buffer_add_byte(out, '-');
	text_add_count(out, count < 0 ? -(uint64_t)count : (uint64_t)count);
}

static void add_number(struct buffer *out, struct value value, enum cell_style style)
{
	bool whole = value.kind == VALUE_INTEGER;
	double real = value_as_real(value);
	bool fits = fabs(real) < 0x1p62;
	if (style == CELL_PERCENT)
		buffer_printf(out, "%.2f%%", real);
	else if (style == CELL_CHANGE)
		buffer_printf(out, "%+.2f%%", real);
	else if (style == CELL_DURATION)
		add_duration(out, real);
	else if (style == CELL_SIZE && fits && real >= 0)
		text_add_size(out, real);
	else if (style == CELL_ADDRESS && whole)
		buffer_printf(out, "0x%llx", (unsigned long long)value.integer);
	else if (style == CELL_NUMBER && (whole || (fits && fabs(real) >= 1000)))
		add_count(out, whole ? value.integer : llround(real));
	else if (style == CELL_NUMBER)
		buffer_printf(out, "%.2f", real);
	else if (whole)
		buffer_add_signed(out, value.integer);
	else
		text_add_exact_real(out, real);
}

void cell_add(struct buffer *out, struct value value, enum cell_style style)
{
	if (value.kind == VALUE_TEXT)
		text_add_printable(out, value.bytes);
	else if (value.kind == VALUE_BLOB)
		buffer_add_hex_bytes(out, value.bytes, value.size);
	else if (value.kind != VALUE_NULL)
		add_number(out, value, style);
}
