#include "base/comma_list.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

char *comma_list_trim(char *item)
{
	while (isspace((uint8_t)*item))
		item++;
	for (char *end = item + strlen(item); end > item && isspace((uint8_t)end[-1]);)
		*--end = 0;
	return item;
}

char *comma_list_next(char **rest, const char *separators)
{
	for (char *item; (item = strsep(rest, separators));)
		if (*(item = comma_list_trim(item)))
			return item;
	return NULL;
}

static bool run_matches(const char *start, size_t size, const char *name, item_matcher *matches)
{
	AUTO_FREE char *run = mem_strndup(start, size);
	if (size && matches(run, name))
		return true;
	const char *trimmed = comma_list_trim(run);
	return *trimmed && matches(trimmed, name);
}

bool comma_list_has(const char *list, const char *name, item_matcher *matches, bool *used)
{
	bool found = false;
	for (const char *start = list; *start; start += *start != 0) {
		// A run takes in one more item for each separator in the name.
		for (const char *end = start, *part = name;; end++, part++) {
			end += strcspn(end, NAME_SEPARATORS);
			part += strcspn(part, NAME_SEPARATORS);
			bool is_match = run_matches(start, end - start, name, matches);
			if (is_match && used)
				memset(used + (start - list), true, end - start);
			found |= is_match;
			if (!*end || !*part)
				break;
		}
		start += strcspn(start, NAME_SEPARATORS);
	}
	return found;
}
