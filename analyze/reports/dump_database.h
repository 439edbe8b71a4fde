/**
 * @file
 * xrep dump of a database, which has no records left: the rows that came of them, in time order.
 */
#pragma once

#include "analyze/report.h"

MUST_CHECK struct error *dump_database(struct analysis *analysis, char *path);

/** What starts a line of either kind of dump. */
static inline void dump_add_time(struct buffer *out, uint64_t time)
{
	if (time) {
		buffer_add_decimal(out, time / NS_PER_S);
		buffer_add_byte(out, '.');
		buffer_add_padded_decimal(out, time % NS_PER_S, 9, '0');
	}
	buffer_add_text(out, time ? " " : "- ");
}
