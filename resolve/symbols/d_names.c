#include "resolve/symbols/d_names.h"

#include <ctype.h>
#include <libiberty/demangle.h>

#include "base/text.h"

/*
 * libiberty builds a D name in memory and cannot be asked to stop. Every three back references may
 * triple the text, so these limits hold it to some tens of megabytes.
 */
enum {
	MAX_SYMBOL_SIZE = 1024,
	MAX_BACK_REFERENCES = 24,
};

bool d_is_mangled(const char *symbol)
{
	return text_starts_with(symbol, "_D") &&
	       (isdigit((uint8_t)symbol[2]) || !strcmp(symbol, "_Dmain"));
}

static bool is_within_limits(const char *symbol)
{
	size_t size = 0, references = 0;
	for (; symbol[size]; size++)
		references += symbol[size] == 'Q';
	return size <= MAX_SYMBOL_SIZE && references <= MAX_BACK_REFERENCES;
}

/* The last parentheses hold the parameters, unless a member follows them or a `!` precedes. */
static size_t size_without_parameters(const char *name)
{
	const char *at = strrchr(name, ')');
	if (!at || strchr(at, '.'))
		return strlen(name);
	for (size_t depth = 0; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return at[-1] == '!' ? strlen(name) : (size_t)(at - name);
	}
	return strlen(name);
}

void d_demangle(const char *symbol, struct buffer *name)
{
	AUTO_FREE char *whole =
		is_within_limits(symbol) ? dlang_demangle(symbol, DMGL_DLANG) : NULL;
	if (whole)
		buffer_add(name, whole, size_without_parameters(whole));
}
