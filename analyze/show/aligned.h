/**
 * @file
 * A result as aligned columns.
 */
#pragma once

#include "base/buffer.h"
#include "profile/tables/result.h"

#define SGR_BOLD "\033[1m"
#define SGR_RESET "\033[0m"

struct aligned_style {
	unsigned width; // of the terminal; 0 for none, and then no text is cut and no bar drawn
	bool colour;
	bool exact; // names and values as they are, not as cell.h has them

	// Lists of columns, with spaces between them; or NULL.
	const char *details;	 // left out
	const char *dispensable; // left out where they would squeeze the names
	const char *without_bar; // shares that leave the bar to a later one
};

/** Adds the first `rows` rows, under their headings unless the result is a later batch. */
void aligned_add(struct buffer *out, const struct result *result, size_t rows,
		 const struct aligned_style *style);
