#include "convert/short_name.h"

#include <ctype.h>

static bool follows(const char *name, const char *at, const char *text)
{
	size_t length = strlen(text);
	return (size_t)(at - name) >= length && !memcmp(at - length, text, length);
}

/*
 * Not so in `operator<`, in `a < b`, or in Rust's `<Type as Trait>::method`, which may come later
 * in a list of folded functions.
 */
static bool opens_arguments(const char *name, const char *at)
{
	if (*at != '<' || at == name || at[1] == ' ' ||
	    !(isalnum((unsigned char)at[-1]) || strchr("_) ", at[-1])))
		return false;
	return !follows(name, at, "operator") && !follows(name, at, " | ");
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

void short_name_add_levels(struct buffer *out, const char *name, size_t levels)
{
	const char *rest = name;
	size_t depth = 0;
	for (const char *at = name; *at; at++) {
		bool opens = depth ? *at == '<' : opens_arguments(name, at);
		if (opens && depth < levels) {
			depth++;
		} else if (depth && *at == '>' && at[-1] != '-') {
			depth--;
		} else if (opens) {
			const char *end = closing_bracket(at);
			if (!end)
				break;
			buffer_add(out, rest, at - rest);
			buffer_add_text(out, "<" ELLIPSIS);
			rest = at = end;
		}
	}
	buffer_add_text(out, rest);
}

void short_name_add(struct buffer *out, const char *name, size_t longest)
{
	if (strlen(name) > longest)
		short_name_add_levels(out, name, 0);
	else
		buffer_add_text(out, name);
}
