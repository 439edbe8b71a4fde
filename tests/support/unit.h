/**
 * @file
 * What every unit test includes: cmocka, and assertions on our errors.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

// cmocka 2 deprecates assert_in_range(), but version 1.1 has none of its successors.
#define CMOCKA_DISABLE_DEPRECATION_WARNINGS
#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(UNUSED void **state)

/** Defines `main`: RUN_TESTS(cmocka_unit_test(a), cmocka_unit_test(b)) */
#define RUN_TESTS(...)                                             \
	int main(void)                                             \
	{                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
		return cmocka_run_group_tests(tests, NULL, NULL);  \
	}

#define assert_ok(call) check_ok(call, __FILE__, __LINE__)

/** The call must fail with a message or a hint that holds `part`. */
#define assert_fails(call, part) check_fails(call, part, __FILE__, __LINE__)

void check_ok(struct error *err, const char *file, int line);
void check_fails(struct error *err, const char *part, const char *file, int line);

/** Seeded, so that a failure repeats. */
uint64_t random_next(uint64_t *seed);

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return random_next(seed) % limit;
}
