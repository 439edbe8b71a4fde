#include "resolve/symbols/ocaml_names.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"

#define PREFIX "caml"

bool ocaml_is_mangled(const char *symbol)
{
	return text_starts_with(symbol, PREFIX) && isupper((uint8_t)symbol[strlen(PREFIX)]) &&
	       (strchr(symbol, '.') || strstr(symbol, "__"));
}

/* The compiler numbers every function, and the numbers change from build to build. */
static size_t size_without_stamp(const char *value)
{
	const char *stamp = strrchr(value, '_');
	if (!stamp || stamp == value || !stamp[1] || stamp[1 + strspn(stamp + 1, "0123456789")] ||
	    (text_starts_with(value, "fun_") && stamp == value + strlen("fun")))
		return strlen(value);
	return stamp - value;
}

static void add_unescaped(struct buffer *name, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		char byte = 0;
		if (text[i] == '$' && i + 2 < size && isxdigit((uint8_t)text[i + 1]) &&
		    isxdigit((uint8_t)text[i + 2]))
			byte = strtol((char[]){ text[i + 1], text[i + 2], 0 }, NULL, 16);
		buffer_add_byte(name, byte ?: text[i]);
		i += byte ? 2 : 0;
	}
}

void ocaml_demangle(const char *symbol, struct buffer *name)
{
	// Only modules start with a capital, so `__` in a value's name stays.
	const char *rest = symbol + strlen(PREFIX);
	for (const char *at = rest; *at && isupper((uint8_t)*rest);) {
		size_t separator = *at == '.' ? 1 : text_starts_with(at, "__") ? 2 : 0;
		if (separator) {
			add_unescaped(name, rest, at - rest);
			buffer_add_byte(name, '.');
			rest = at + separator;
		}
		at += separator ?: 1;
	}
	add_unescaped(name, rest, size_without_stamp(rest));
}
