#include "base/quantity.h"

#include "tests/support/unit.h"

static uint64_t parsed(const char *text, enum quantity kind, uint64_t plain)
{
	uint64_t value;
	assert_ok(quantity_parse(text, kind, plain, &value));
	return value;
}

TEST(each_usual_spelling_is_exact)
{
	assert_int_equal(parsed("500ms", QUANTITY_DURATION, 0), 500000000);
	assert_int_equal(parsed(" 1h 30min", QUANTITY_DURATION, 0), 5400 * NS_PER_S);
	assert_int_equal(parsed(".1", QUANTITY_DURATION, NS_PER_S), 100000000);
	assert_int_equal(parsed("123456789.123456789s", QUANTITY_DURATION, 0), 123456789123456789);
	assert_int_equal(parsed("7µs", QUANTITY_DURATION, 0), 7000);
	assert_int_equal(parsed("8MB", QUANTITY_SIZE, 0), 8000000);
	assert_int_equal(parsed("8 MiB", QUANTITY_SIZE, 0), 8 << 20);
	assert_int_equal(parsed("1.5g", QUANTITY_SIZE, 0), 3u << 29);
	assert_int_equal(parsed("2.5%", QUANTITY_PERCENT, 0), 2500000000);
}

TEST(anything_else_is_refused)
{
	static const char *const bad[] = { "",	   ".",	  "s",	     "-1s",
					   "1",	   "1x",  "1.2.3s",  "1h30",
					   "1e3s", "1MB", "999999w", "99999999999999999999ns" };
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		CLEANUP(error_destroy_at)
		struct error *err = quantity_parse(bad[i], QUANTITY_DURATION, 0, &(uint64_t){ 0 });
		assert_non_null(err);
	}
}

RUN_TESTS(cmocka_unit_test(each_usual_spelling_is_exact),
	  cmocka_unit_test(anything_else_is_refused))
