/**
 * @file
 * The values of an option that takes names, such as --comm: lists, kept as they were typed.
 */
#pragma once

#include <fnmatch.h>

#include "base/cli.h"
#include "base/comma_list.h"

/** As it stands, or as a glob. */
static inline bool name_matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || (strpbrk(pattern, "*?[") && !fnmatch(pattern, name, 0));
}

/** With no list it takes any name, even NULL. */
static inline bool name_lists_take(const cli_words *lists, const char *name, item_matcher *matches)
{
	vector_for_each(list, lists)
		if (name && comma_list_has(*list, name, matches, NULL))
			return true;
	return !lists->count;
}
