/**
 * @file
 * An option whose value names an entry of a table.
 */
#pragma once

#include "base/error.h"

/** For an array whose entries start with their name. Stores the entry's index, as a size_t. */
#define PARSE_CHOICE(text, table, index) \
	choice_parse(text, table, ARRAY_SIZE(table), sizeof((table)[0]), index)

MUST_CHECK struct error *choice_parse(const char *text, const void *table, size_t count,
				      size_t entry_size, size_t *index);
