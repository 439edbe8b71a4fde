#include "analyze/sql_template.h"

#include "tests/support/unit.h"

static const char template[] = "SELECT {key} WHERE {text};\n"
			       "\n"
			       "-- {key} if by = thread process\n"
			       "-- Left out.\n"
			       "{table}.id\n"
			       "-- Kept.\n"
			       "+ 1\n"
			       "-- {key} if by = nothing\n"
			       "-- {key}\n"
			       "cpu\n"
			       "\n"
			       "-- {table}\n"
			       "threads\n";

static void check(const char *by, const char *text, const char *expected)
{
	AUTO_BUFFER sql = { 0 };
	sql_template_fill(&sql, template, SQL_SETTINGS({ "by", by }, { "text", text }));
	assert_string_equal(buffer_text(&sql), expected);
}

static void the_first_part_whose_condition_holds_is_filled_in(UNUSED void **state)
{
	check("process", "1", "SELECT threads.id\n-- Kept.\n+ 1 WHERE 1;");
	check("proc", "1", "SELECT cpu WHERE 1;");
	check("nothing", "1", "SELECT  WHERE 1;");
}

static void a_setting_cannot_name_a_part(UNUSED void **state)
{
	check("cpu", "'{lambda()#1}\n-- {key}'", "SELECT cpu WHERE '{lambda()#1}\n-- {key}';");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_first_part_whose_condition_holds_is_filled_in),
		cmocka_unit_test(a_setting_cannot_name_a_part),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
