/**
 * @file
 * An option whose value names an entry of a table.
 */
#pragma once

#include "base/error.h"

/** Defines a parser for an array whose entries start with their name. It stores a size_t index. */
#define DEFINE_CHOICE_PARSER(parser, table)                                                     \
	static struct error *parser(const char *text, void *index)                              \
	{                                                                                       \
		return choice_parse(text, table, ARRAY_SIZE(table), sizeof((table)[0]), index); \
	}

MUST_CHECK struct error *choice_parse(const char *text, const void *table, size_t count,
				      size_t entry_size, size_t *index);
