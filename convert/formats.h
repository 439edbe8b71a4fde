/**
 * @file
 * The output formats.
 */
#pragma once

#include "convert/conversion.h"

struct output_format {
	const char *name;
	const char *endings[4]; // of a file's name; the list ends in NULL
	const char *help;
	format_writer *write; // NULL if it needs --table
	enum compression compression;
	enum {
		FORMAT_TEXT,   // a name that goes on with .gz or .zst compresses it
		FORMAT_BINARY, // and so not for a terminal
		FORMAT_TRACE,  // binary, and for its owner's eyes only
	} kind;
	enum {
		HOLDS_SAMPLES, // which include waits and calls
		HOLDS_SAMPLES_AND_COUNTS,
		HOLDS_ALL,
	} holds;
	bool without_lines;	    // it shows no source files or lines, so they are not looked up
	format_writer *write_table; // for --table; or NULL
	/** Set if `write` fills a folder: whether a file there is of such an output. */
	bool (*owns_file)(const char *name);
};

/** Picks the format, by `name` if that is not NULL and else by the output's path. */
MUST_CHECK struct error *output_format_pick(const char *name, const char *path,
					    struct output_format *format);

/** Makes `write` the writer of the table that the options name, or checks that none is needed. */
MUST_CHECK struct error *output_format_fit(struct output_format *format,
					   const struct convert_options *options);

/** NULL past the last. */
const struct output_format *output_format_at(size_t index);

void output_formats_print(void);
