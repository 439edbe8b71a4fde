#include "tests/support/unit.h"

#include <string.h>

#include "base/hash_map.h"

void check_ok(struct error *err, const char *file, int line)
{
	_assert_string_equal(err ? err->message : "", "", file, line);
}

void check_fails(struct error *err, const char *part, const char *file, int line)
{
	if (!err || !(strstr(err->message, part) || (err->hint && strstr(err->hint, part))))
		_assert_string_equal(err ? err->message : "(no error)", part, file, line);
	error_destroy(err);
}

uint64_t random_next(uint64_t *seed)
{
	return hash_mix(0, ++*seed);
}
