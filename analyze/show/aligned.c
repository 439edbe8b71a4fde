#include "analyze/show/aligned.h"

#include <math.h>

#include "analyze/show/cell.h"
#include "analyze/show/shorten.h"
#include "base/text.h"

#define SGR_DIM "\033[2m"
#define SGR_RED "\033[31m"
#define SGR_GREEN "\033[32m"
#define SGR_CYAN "\033[36m"

enum {
	GAP = 2,
	WIDEST_BAR = 10,
	COLUMNS_PER_BAR_CELL = 12,
	NARROWEST_WITH_BAR = 72, // terminal
	NARROWEST_CUT = 8,	 // column
	NARROWEST_LEGIBLE = 24,	 // column
	WIDEST_PADDED = 64,	 // column, away from a terminal: a longer cell pushes its row aside
};

struct aligned_column {
	size_t index; // in the result
	enum cell_style style;
	char *heading;
	size_t width;
	bool has_text, has_value, is_minor, is_dispensable;
	double bar_scale; // the value of a full bar; 0 for no bar
};

struct layout {
	const struct aligned_style *style;
	VECTOR(struct aligned_column) columns;
	size_t bar_width;
	struct buffer cell, cut;
	size_t owed_spaces; // written only if something follows them
};

static bool is_listed(const char *list, const char *name)
{
	size_t length = strlen(name);
	for (const char *at = list; at && length && (at = strstr(at, name)); at++)
		if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

static const char *cell_text(struct layout *layout, struct value value, enum cell_style style)
{
	layout->cell.size = 0;
	cell_add(&layout->cell, value, style);
	return buffer_text(&layout->cell);
}

static struct aligned_column measure(struct layout *layout, const struct result *result,
				     size_t rows, size_t index)
{
	const char *name = result->columns.items[index];
	struct aligned_column column = { index,
					 layout->style->exact ? CELL_EXACT : cell_style_of(name) };
	struct buffer heading = { 0 };
	if (layout->style->exact)
		text_add_printable(&heading, name);
	else
		cell_add_heading(&heading, name);
	column.heading = buffer_take_text(&heading);
	column.is_minor = !strcmp(name, "dso");
	column.is_dispensable = is_listed(layout->style->dispensable, name);
	column.width = shorten_width_of(column.heading);
	for (size_t row = 0; row < rows; row++) {
		struct value value = result_row(result, row)[index];
		size_t width = shorten_width_of(cell_text(layout, value, column.style));
		if (!layout->style->width)
			width = MIN(width, WIDEST_PADDED);
		column.width = MAX(column.width, width);
		column.has_text |= value.kind == VALUE_TEXT || value.kind == VALUE_BLOB;
		column.has_value |= value.kind != VALUE_NULL;
		if (column.style == CELL_PERCENT)
			column.bar_scale = fmax(column.bar_scale, value_as_real(value));
	}
	return column;
}

/** A binary's name gives way to the function's. */
static size_t capped_width(const struct aligned_column *column, size_t cap)
{
	if (column->is_minor)
		cap = MAX(cap * 2 / 5, NARROWEST_CUT);
	return column->has_text ? MIN(column->width, cap) : column->width;
}

static size_t width_with_cap(const struct layout *layout, size_t cap)
{
	size_t total = 0;
	vector_for_each(column, &layout->columns)
		total += (total ? GAP : 0) + (column->bar_scale ? 1 + layout->bar_width : 0) +
			 capped_width(column, cap);
	return total;
}

static void drop_dispensable(struct layout *layout)
{
	size_t kept = 0;
	vector_for_each(column, &layout->columns)
		if (column->is_dispensable)
			free(column->heading);
		else
			layout->columns.items[kept++] = *column;
	layout->columns.count = kept;
}

/** Narrows the widest columns of text until the table fits. Numbers are never cut. */
static void fit(struct layout *layout)
{
	size_t width = layout->style->width, cap = 3 * width;
	layout->bar_width = MIN(width / COLUMNS_PER_BAR_CELL, WIDEST_BAR);
	if (width_with_cap(layout, NARROWEST_LEGIBLE) > width)
		drop_dispensable(layout);
	if (width_with_cap(layout, NARROWEST_LEGIBLE) > width)
		vector_for_each(column, &layout->columns)
			column->bar_scale = 0;
	while (cap > NARROWEST_CUT && width_with_cap(layout, cap) > width)
		cap--;
	vector_for_each(column, &layout->columns)
		column->width = capped_width(column, cap);
}

static void plan(struct layout *layout, const struct result *result, size_t rows)
{
	const struct aligned_style *style = layout->style;
	bool may_have_bar = style->width >= NARROWEST_WITH_BAR && rows > 1;
	for (size_t i = 0; i < result->columns.count; i++) {
		if (is_listed(style->details, result->columns.items[i]))
			continue;
		struct aligned_column column = measure(layout, result, rows, i);
		if (!column.has_value && rows && !style->exact) {
			free(column.heading);
			continue;
		}
		bool takes_bar = column.style == CELL_PERCENT &&
				 !is_listed(style->without_bar, result->columns.items[i]);
		if (!may_have_bar || !takes_bar)
			column.bar_scale = 0;
		may_have_bar &= !takes_bar;
		vector_push(&layout->columns, column);
	}
	if (style->width)
		fit(layout);
}

static void add_painted(struct buffer *out, struct layout *layout, const char *text,
			const char *colour)
{
	if (!*text)
		return;
	buffer_add_repeated(out, ' ', layout->owed_spaces);
	layout->owed_spaces = 0;
	if (colour && layout->style->colour)
		buffer_printf(out, "%s%s" SGR_RESET, colour, text);
	else
		buffer_add_text(out, text);
}

static void add_cell(struct buffer *out, struct layout *layout, const struct aligned_column *column,
		     const char *text, const char *colour)
{
	size_t width = shorten_width_of(text);
	if (width > column->width && layout->style->width) {
		layout->cut.size = 0;
		shorten_add(&layout->cut, text, column->width);
		text = buffer_text(&layout->cut);
		width = shorten_width_of(text);
	}
	size_t padding = column->width - MIN(width, column->width);
	layout->owed_spaces += column->has_text ? 0 : padding;
	add_painted(out, layout, text, colour);
	layout->owed_spaces += column->has_text ? padding : 0;
}

static void add_bar(struct buffer *out, struct layout *layout, double fraction)
{
	static const char *const blocks[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	size_t eighths = lround(fmin(fmax(fraction, 0), 1) * layout->bar_width * 8);
	layout->cell.size = 0;
	for (size_t left = eighths; left; left -= MIN(left, 8))
		buffer_add_text(&layout->cell, blocks[MIN(left, 8)]);
	layout->owed_spaces++;
	add_painted(out, layout, buffer_text(&layout->cell), SGR_CYAN);
	layout->owed_spaces += layout->bar_width - (eighths + 7) / 8;
}

static const char *colour_of(const struct aligned_column *column, struct value value)
{
	double number = value_as_real(value);
	if (column->style == CELL_CHANGE)
		return number > 0 ? SGR_RED : number < 0 ? SGR_GREEN : NULL;
	if ((column->style == CELL_PERCENT && number < 0.005) || column->is_minor)
		return SGR_DIM;
	return NULL;
}

/** `values` is NULL for the headings. */
static void add_line(struct buffer *out, struct layout *layout, const struct value *values)
{
	layout->owed_spaces = 0;
	vector_for_each(column, &layout->columns) {
		struct value value = values ? values[column->index] : value_null();
		if (values)
			add_cell(out, layout, column, cell_text(layout, value, column->style),
				 colour_of(column, value));
		else
			add_cell(out, layout, column, column->heading, SGR_BOLD);
		if (column->bar_scale)
			add_bar(out, layout, value_as_real(value) / column->bar_scale);
		layout->owed_spaces += GAP;
	}
	buffer_add_byte(out, '\n');
}

void aligned_add(struct buffer *out, const struct result *result, size_t rows,
		 const struct aligned_style *style)
{
	struct layout layout = { .style = style };
	plan(&layout, result, rows);
	if (!result->rows_before)
		add_line(out, &layout, NULL);
	for (size_t row = 0; row < rows; row++)
		add_line(out, &layout, result_row(result, row));

	vector_for_each(column, &layout.columns)
		free(column->heading);
	vector_deinit(&layout.columns);
	buffer_deinit(&layout.cell);
	buffer_deinit(&layout.cut);
}
