#include "resolve/symbols/v8_names.h"

#include "base/memory.h"
#include "tests/support/unit.h"

TEST(every_tier_has_one_name)
{
	static const char *const names[] = {
		"JS:~f a.js:1",		 "JS:^f a.js:1",       "JS:+f a.js:1",
		"JS:*f a.js:1",		 "JS:*'f a.js:1",      "JS:f a.js:1",
		"LazyCompile:*f a.js:1", "Function:^f a.js:1", "InterpretedFunction:f a.js:1",
	};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		AUTO_FREE char *name = v8_name_without_tier(names[i]);
		assert_string_equal(name, "JS:f a.js:1");
	}
}

TEST(other_code_keeps_its_name)
{
	assert_null(v8_name_without_tier("Builtin:ArrayMap"));
	assert_null(v8_name_without_tier("Function::call"));
}

RUN_TESTS(cmocka_unit_test(every_tier_has_one_name), cmocka_unit_test(other_code_keeps_its_name))
