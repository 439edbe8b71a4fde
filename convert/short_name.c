#include "convert/short_name.h"

#include <ctype.h>

/* Not so in `operator<`, or in Rust's `<Type as Trait>::method`. */
static bool opens_arguments(const char *name, const char *at)
{
	size_t length = strlen("operator");
	if (*at != '<' || at == name || !(isalnum((unsigned char)at[-1]) || strchr("_) ", at[-1])))
		return false;
	return at < name + length || memcmp(at - length, "operator", length) != 0;
}

/* NULL if there is none. */
static const char *closing_bracket(const char *at)
{
	for (size_t depth = 0; *at; at++) {
		depth += *at == '<';
		if (*at == '>' && at[-1] != '-' && !--depth)
			return at;
	}
	return NULL;
}

void short_name_add(struct buffer *out, const char *name, size_t longest)
{
	const char *rest = name;
	for (const char *at = strlen(name) > longest ? name : ""; *at; at++) {
		if (!opens_arguments(name, at))
			continue;
		const char *end = closing_bracket(at);
		if (!end)
			break;
		buffer_add(out, rest, at - rest);
		buffer_add_text(out, "<…");
		rest = at = end;
	}
	buffer_add_text(out, rest);
}
