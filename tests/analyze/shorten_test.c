#include "analyze/show/shorten.h"

#include <locale.h>

#include "tests/support/unit.h"

static void assert_shortened(const char *text, size_t width, const char *wanted)
{
	AUTO_BUFFER out = { 0 };
	shorten_add(&out, text, width);
	assert_string_equal(buffer_text(&out), wanted);
}

TEST(template_arguments_go_first)
{
	const char *name = "map<string, vector<double> >::find";
	assert_shortened(name, 40, name);
	assert_shortened(name, 30, "map<string, vector<…> >::find");
	assert_shortened(name, 20, "map<…>::find");
	assert_shortened(name, 8, "…>::find");
	assert_shortened("ostream<char>::operator<<", 22, "ostream<…>::operator<<");
}

TEST(what_says_most_is_kept)
{
	assert_shortened("│ ├ a::b::c::name", 12, "│ ├ …c::name");
	assert_shortened("__memcmp_avx2_movbe", 13, "__memcmp…ovbe");
	assert_shortened("total += f(x);", 10, "total += …");
	assert_shortened("/usr/include/stdio.h", 10, "…e/stdio.h");
}

TEST(nothing_is_wider_than_asked)
{
	const char *texts[] = { "日本語の関数の名前", "a>b<c>>d<<e<<f",
				"│ │ ├ e\u0301e\u0301e\u0301 name" };
	assert_int_equal(shorten_width_of(texts[0]), 18);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		for (size_t width = 1; width < shorten_width_of(texts[i]); width++) {
			AUTO_BUFFER out = { 0 };
			shorten_add(&out, texts[i], width);
			assert_in_range(shorten_width_of(buffer_text(&out)), width - 1, width);
		}
	}
}

int main(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(template_arguments_go_first),
		cmocka_unit_test(what_says_most_is_kept),
		cmocka_unit_test(nothing_is_wider_than_asked),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
