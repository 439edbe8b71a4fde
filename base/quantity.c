#include "base/quantity.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

struct unit {
	const char *spellings; // each followed by a space
	uint64_t size;
};

static const struct {
	const char *examples;
	struct unit units[12];
} kinds[] = {
	[QUANTITY_DURATION] = { "a duration, such as 500ms, 30s or 1h",
				{ { "ns nsec ", 1 },
				  { "us µs μs usec ", NS_PER_US },
				  { "ms msec ", NS_PER_MS },
				  { "s sec secs second seconds ", NS_PER_S },
				  { "m min mins minute minutes ", 60 * NS_PER_S },
				  { "h hr hour hours ", 3600 * NS_PER_S },
				  { "d day days ", 86400 * NS_PER_S },
				  { "w week weeks ", 604800 * NS_PER_S } } },
	[QUANTITY_SIZE] = { "a size, such as 8M, 8MiB or 2GB",
			    { { "b bytes ", 1 },
			      { "k ki kib ", BIT(10) },
			      { "m mi mib ", BIT(20) },
			      { "g gi gib ", BIT(30) },
			      { "t ti tib ", BIT(40) },
			      { "kb ", 1000 },
			      { "mb ", 1000000 },
			      { "gb ", 1000000000 },
			      { "tb ", 1000000000000 } } },
	[QUANTITY_PERCENT] = { "a percentage, such as 5%", { { "% ", ONE_PERCENT } } },
};

/** Or 0. */
static uint64_t find_unit(const struct unit *units, const char *text, size_t length)
{
	for (const struct unit *unit = units; unit->size; unit++)
		for (const char *at = unit->spellings; *at; at = strchr(at, ' ') + 1)
			if (!strncasecmp(at, text, length) && at[length] == ' ')
				return unit->size;
	return 0;
}

/** Adds such as "1.5" times the unit, less any fraction. Returns false at an overflow. */
static bool add_number(const char *digits, size_t length, uint64_t unit, uint64_t *sum)
{
	uint64_t whole = 0, part = 0;
	const char *end = digits + length, *point = memchr(digits, '.', length) ?: end;
	for (const char *at = digits; at < point; at++)
		if (__builtin_mul_overflow(whole, 10, &whole) ||
		    __builtin_add_overflow(whole, *at - '0', &whole))
			return false;
	for (const char *at = end; --at > point;)
		part = (part + (*at - '0') * unit) / 10;
	return !__builtin_mul_overflow(whole, unit, &whole) &&
	       !__builtin_add_overflow(*sum, whole, sum) &&
	       !__builtin_add_overflow(*sum, part, sum);
}

struct error *quantity_parse(const char *text, enum quantity kind, uint64_t plain, uint64_t *value)
{
	static const char digits[] = "0123456789";
	uint64_t sum = 0;
	const char *at = text + strspn(text, " ");
	do {
		size_t whole = strspn(at, digits), has_point = at[whole] == '.';
		size_t length = whole + has_point + strspn(at + whole + has_point, digits);
		const char *name = at + length + strspn(at + length, " ");
		size_t name_length = strcspn(name, "0123456789. ");
		uint64_t unit = name_length ? find_unit(kinds[kind].units, name, name_length)
				: sum	    ? 0
					    : plain;
		const char *next = name + name_length + strspn(name + name_length, " ");
		// Only a duration has several parts.
		if (length == has_point || !unit ||
		    (*next && (kind != QUANTITY_DURATION || !name_length)))
			return error_new(ERR_USAGE, "'%s' is not %s", text, kinds[kind].examples);
		if (!add_number(at, length, unit, &sum))
			return error_new(ERR_USAGE, "'%s' is too large", text);
		at = next;
	} while (*at);
	*value = sum;
	return NULL;
}
