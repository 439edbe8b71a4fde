/**
 * @file
 * Results on standard output: as a table for people, or as CSV or JSON for programs.
 *
 * In no format does a control character of a value reach the reader.
 */
#pragma once

#include "analyze/show/aligned.h"
#include "base/cli.h"
#include "base/json.h"
#include "base/stream.h"

enum output_format {
	OUTPUT_TABLE,
	OUTPUT_CSV,
	OUTPUT_JSON,
};

cli_parser output_parse_format; // enum output_format

struct output {
	enum output_format format;
	struct aligned_style style;
	struct stream stream;
	struct json json; // into `stream`
	bool needs_gap;
	bool in_object; // of JSON, which output_part() opened
};

/** Looks at the terminal, if there is one. */
void output_init(struct output *output, enum output_format format);

MUST_CHECK struct error *output_finish(struct output *output);

/** Shows the first `limit` rows of a result, or all for 0. */
void output_result(struct output *output, const struct result *result, size_t limit);

/** For a report of several results: names the next. In JSON they are the keys of one object. */
void output_part(struct output *output, const char *name);

/* Lines that go with a table. The other formats leave them out. */
void output_title(struct output *output, const char *format, ...) PRINTF(2);
void output_remark(struct output *output, const char *format, ...) PRINTF(2);

/** Has a blank line come ahead of the next title or result, as it does after a result. */
static inline void output_end_paragraph(struct output *output)
{
	output->needs_gap = true;
}
