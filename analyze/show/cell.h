/**
 * @file
 * Values as people read them.
 *
 * A column's name says how, so that a report's SQL is its whole definition. The ending is left out
 * of the heading, and CSV and JSON keep the plain number of all but an address.
 *
 *	NAME_percent	12.34%, with a bar beside a table's first such column
 *	NAME_change	+12.34%
 *	NAME_ns		1.23 ms
 *	NAME_bytes	4.2 MB
 *	address		0x4f10
 *	pid, tid, cpu, line, id, NAME_id	12345
 *	any other	12,345 or 1.23
 */
#pragma once

#include "base/buffer.h"
#include "profile/tables/result.h"

enum cell_style {
	CELL_EXACT,
	CELL_NUMBER,
	CELL_PERCENT,
	CELL_CHANGE,
	CELL_DURATION,
	CELL_SIZE,
	CELL_ADDRESS,
};

enum cell_style cell_style_of(const char *column);

void cell_add_heading(struct buffer *out, const char *column);

/** Adds text that is safe for a terminal, and nothing for NULL. */
void cell_add(struct buffer *out, struct value value, enum cell_style style);
