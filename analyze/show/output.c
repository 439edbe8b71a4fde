#include "analyze/show/output.h"

#include <locale.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analyze/show/cell.h"
#include "base/cli.h"
#include "base/csv.h"
#include "base/text.h"

struct error *output_parse_format(const char *text, void *field)
{
	static const char *const names[] = { "table", "csv", "json" };
	size_t index;
	TRY(CLI_CHOOSE(text, names, &index));
	*(enum output_format *)field = index;
	return NULL;
}

void output_init(struct output *output, enum output_format format)
{
	*output = (struct output){ .format = format, .json.out = &output->stream.buffer };
	stream_init(&output->stream, STDOUT_FILENO, "standard output", COMPRESS_NONE);
	setlocale(LC_CTYPE, "C.UTF-8");
	struct winsize size;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return;
	output->style.width = size.ws_col ?: 80;
	output->style.colour =
		!*(getenv("NO_COLOR") ?: "") && strcmp(getenv("TERM") ?: "", "dumb") != 0;
}

struct error *output_finish(struct output *output)
{
	// A report that failed in the middle of a result must not look whole.
	if (output->in_object && output->json.depth == 1) {
		json_break(&output->json);
		json_end(&output->json);
		json_finish(&output->json);
	}
	return stream_finish(&output->stream);
}

/** An address is in hex, as in xconv's JSON: a double could not hold it. */
static enum cell_style plain_style(const struct output *output, const struct result *result,
				   size_t column)
{
	return !output->style.exact && cell_style_of(result->columns.items[column]) == CELL_ADDRESS
		       ? CELL_ADDRESS
		       : CELL_EXACT;
}

static void add_csv(struct output *output, const struct result *result, size_t rows)
{
	struct buffer *out = &output->stream.buffer;
	AUTO_BUFFER scratch = { 0 };
	size_t columns = result->columns.count;
	for (size_t i = 0; i < columns && !result->rows_before; i++) {
		csv_add_text(out, result->columns.items[i], &scratch);
		buffer_add_byte(out, i + 1 < columns ? ',' : '\n');
	}
	for (size_t i = 0; i < rows * columns; i++) {
		struct value value = result->values.items[i];
		if (value.kind == VALUE_TEXT)
			csv_add_text(out, value.bytes, &scratch);
		else
			cell_add(out, value, plain_style(output, result, i % columns));
		buffer_add_byte(out, (i + 1) % columns ? ',' : '\n');
	}
}

static void add_json_value(struct json *j, struct value value, enum cell_style style,
			   struct buffer *scratch)
{
	if (value.kind == VALUE_TEXT) {
		json_string(j, NULL, value.bytes);
	} else if (value.kind == VALUE_NULL || !isfinite(value_as_real(value))) {
		json_null(j, NULL);
	} else {
		scratch->size = 0;
		cell_add(scratch, value, style);
		if (value.kind == VALUE_BLOB || style == CELL_ADDRESS)
			json_string(j, NULL, buffer_text(scratch));
		else
			json_verbatim(j, NULL, scratch->data, scratch->size);
	}
}

static void add_json(struct output *output, const struct result *result, size_t rows)
{
	struct json *j = &output->json;
	AUTO_BUFFER scratch = { 0 };
	if (!result->rows_before)
		json_begin_array(j, NULL);
	for (size_t row = 0; row < rows; row++) {
		json_break(j);
		json_begin_object(j, NULL);
		for (size_t i = 0; i < result->columns.count; i++) {
			json_key(j, result->columns.items[i]);
			add_json_value(j, result_row(result, row)[i],
				       plain_style(output, result, i), &scratch);
		}
		json_end(j);
	}
	if (result->continues)
		return;
	json_break(j);
	json_end(j);
	if (!output->in_object)
		json_finish(j);
}

static void leave_gap(struct output *output)
{
	if (output->needs_gap && output->format != OUTPUT_JSON)
		buffer_add_byte(&output->stream.buffer, '\n');
	output->needs_gap = false;
}

void output_result(struct output *output, const struct result *result, size_t limit)
{
	size_t all = result_rows(result), rows = limit ? MIN(all, limit) : all;
	if (!result->rows_before)
		leave_gap(output);
	if (output->format == OUTPUT_CSV)
		add_csv(output, result, rows);
	else if (output->format == OUTPUT_JSON)
		add_json(output, result, rows);
	else
		aligned_add(&output->stream.buffer, result, rows, &output->style);
	if (rows < all && output->style.width)
		output_remark(output, "… and %zu more, which -n 0 shows", all - rows);
	output->needs_gap = true;
	stream_drain(&output->stream);
}

void output_part(struct output *output, const char *name)
{
	if (output->format != OUTPUT_JSON)
		return;
	if (output->in_object)
		json_break(&output->json);
	else
		json_begin_object(&output->json, NULL);
	json_key(&output->json, name);
	output->in_object = true;
}

/** A terminal would break a line inside a word, such as an option that is there to be copied. */
static void break_at_spaces(char *text, size_t width)
{
	char *space = NULL;
	size_t column = 0, space_column = 0;
	for (char *at = text; *at; at++) {
		column += (*at & 0xc0) != 0x80;
		if (*at == ' ') {
			space = at;
			space_column = column;
		}
		if (column > width && space) {
			*TAKE(space) = '\n';
			column -= space_column;
		}
	}
}

static void add_line(struct output *output, bool bold, const char *text)
{
	if (output->format != OUTPUT_TABLE)
		return;
	struct buffer *out = &output->stream.buffer;
	bold &= output->style.colour;
	buffer_add_text(out, bold ? SGR_BOLD : "");
	size_t start = out->size;
	text_add_printable(out, text);
	if (output->style.width)
		break_at_spaces((char *)buffer_text(out) + start, output->style.width);
	buffer_add_text(out, bold ? SGR_RESET "\n" : "\n");
}

void output_title(struct output *output, const char *format, ...)
{
	leave_gap(output);
	AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
	add_line(output, true, text);
}

void output_remark(struct output *output, const char *format, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
	add_line(output, false, text);
}
