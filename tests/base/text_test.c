#include "tests/support/unit.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/cli.h"
#include "base/nearest.h"
#include "base/text.h"

#define assert_adds(expected, function, ...)                      \
	do {                                                      \
		AUTO_BUFFER out = { 0 };                          \
		function(&out, __VA_ARGS__);                      \
		assert_string_equal(buffer_text(&out), expected); \
	} while (0)

static void check_number(uint64_t value)
{
	char expected[32];
	snprintf(expected, sizeof(expected), "%" PRIu64, value);
	assert_adds(expected, buffer_add_decimal, value);
	snprintf(expected, sizeof(expected), "%" PRId64, (int64_t)value);
	assert_adds(expected, buffer_add_signed, value);
	snprintf(expected, sizeof(expected), "%9" PRIx64, value);
	assert_adds(expected, buffer_add_padded_hex, value, 9, ' ');
}

TEST(numbers_are_written_as_printf_writes_them)
{
	for (uint64_t i = 0, power = 1; i < 64; i++, power *= 10) {
		check_number(power);
		check_number(power - 1);
		check_number(BIT(i));
		check_number(BIT(i) - 1);
	}
	check_number(UINT64_MAX);
}

TEST(stray_bytes_are_escaped_and_characters_kept)
{
	assert_adds("caf\xc3\xa9 \xf0\x9f\x94\xa5\n", text_add_utf8,
		    "caf\xc3\xa9 \xf0\x9f\x94\xa5\n", 11);
	assert_adds("a\\xc3", text_add_utf8, "a\xc3", 2);
	assert_adds("\\xc0\\xaf", text_add_utf8, "\xc0\xaf", 2);
	assert_adds("\\xed\\xa0\\x80", text_add_utf8, "\xed\xa0\x80", 3);
	assert_adds("\\x00z", text_add_utf8, "\0z", 2);
}

TEST(no_control_character_reaches_a_terminal)
{
	assert_adds("\\x1b[2J\\x0a\\x7f\\xc2\\x9b\xc2\xa0", text_add_printable,
		    "\033[2J\n\177\xc2\x9b\xc2\xa0");
}

TEST(words_sizes_and_counts_read_well)
{
	assert_adds("./a.out", text_add_shell_word, "./a.out");
	assert_adds("''", text_add_shell_word, "");
	assert_adds("'it'\\''s $x'", text_add_shell_word, "it's $x");
	assert_adds("999 B", text_add_size, 999);
	assert_adds("1.0 MB", text_add_size, 999900);
	assert_adds("1,002,030", text_add_count, 1002030);
}

TEST(a_misspelling_gets_the_nearest_names)
{
	static const char *const names[] = { "cpu-clock", "task-clock", "cycles", "page-faults" };
	struct nearest nearest = { .wanted = "cpu-clcok" };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		nearest_offer(&nearest, names[i]);
	assert_fails(nearest_hint(&nearest, error_new(ERR_USAGE, "no")),
		     "did you mean 'cpu-clock'?");
}

RUN_TESTS(cmocka_unit_test(numbers_are_written_as_printf_writes_them),
	  cmocka_unit_test(stray_bytes_are_escaped_and_characters_kept),
	  cmocka_unit_test(no_control_character_reaches_a_terminal),
	  cmocka_unit_test(words_sizes_and_counts_read_well),
	  cmocka_unit_test(a_misspelling_gets_the_nearest_names))
