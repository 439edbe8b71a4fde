/**
 * @file
 * Lines of source files, whose paths come from a trace.
 */
#pragma once

#include "base/buffer.h"
#include "base/mapped_file.h"

/** Holds one file at a time, and is quickest for its lines in order. Zeroed, it is ready. */
struct source_text {
	char *path;
	struct mapped_file file;
	bool is_open;
	uint64_t line; // that starts at `offset`
	size_t offset;
};

/** Adds a line as valid UTF-8, with tabs as spaces. False if there is no such file or line. */
bool source_text_add_line(struct source_text *text, const char *path, uint64_t line,
			  struct buffer *out);

void source_text_deinit(struct source_text *text);
