#include "tests/support/unit.h"

#include <math.h>

#include "base/json_rows.h"

TEST(punctuation_follows_from_the_nesting_even_if_the_buffer_is_drained)
{
	AUTO_BUFFER out = { 0 };
	struct json j = { &out };
	json_begin_object(&j, NULL);
	json_begin_array(&j, "a");
	json_int(&j, NULL, INT64_MIN);
	assert_string_equal(buffer_text(&out), "{\"a\":[-9223372036854775808");
	out.size = 0;
	json_break(&j);
	json_begin_object(&j, NULL);
	json_end(&j);
	json_real(&j, NULL, NAN);
	json_break(&j);
	json_end(&j);
	json_key(&j, "\"");
	json_hex(&j, NULL, UINT64_MAX);
	json_end(&j);
	json_finish(&j);
	json_boolean(&j, NULL, false);
	assert_string_equal(buffer_text(&out),
			    ",\n{},null\n],\"\\\"\":\"0xffffffffffffffff\"}\nfalse");
}

TEST(a_piece_joins_its_neighbours_and_may_be_empty)
{
	AUTO_BUFFER piece = { 0 };
	struct json maker = { &piece };
	json_null(&maker, "b");
	json_hex_bytes(&maker, "c", "\x01\xfe", 2);

	AUTO_BUFFER out = { 0 };
	struct json j = { &out };
	json_begin_object(&j, NULL);
	json_piece(&j, (struct span){ 0 });
	json_piece(&j, buffer_span(&piece));
	json_uint(&j, "d", UINT64_MAX);
	json_end(&j);
	assert_string_equal(buffer_text(&out),
			    "{\"b\":null,\"c\":\"01fe\",\"d\":18446744073709551615}");
}

TEST(fractions_are_exact_and_short)
{
	AUTO_BUFFER out = { 0 };
	struct json j = { &out };
	json_fixed(&j, NULL, 0, 1000);
	json_fixed(&j, NULL, 7000, 1000);
	json_fixed(&j, NULL, 1250, 1000);
	json_fixed(&j, NULL, 10, 1000000);
	json_fixed(&j, NULL, UINT64_MAX, 100000000);
	assert_string_equal(buffer_text(&out), "0,7,1.25,0.00001,184467440737.09551615");
}

TEST(control_characters_and_quotes_are_escaped)
{
	AUTO_BUFFER out = { 0 };
	struct json j = { &out };
	json_string(&j, NULL, "/é");
	json_string(&j, NULL, "\\");
	json_string(&j, NULL, "\xc2\x9b\xc2\xa9");
	json_text(&j, NULL, "\x1f", 2);
	json_string(&j, NULL, NULL);
	assert_string_equal(buffer_text(&out),
			    "\"/é\",\"\\\\\",\"\\u009b©\",\"\\u001f\\u0000\",null");
}

TEST(rows_take_long_keys_and_any_value)
{
	CLEANUP(json_shape_deinit) struct json_shape shape = { 0 };
	json_shape_add_key(&shape, "a");
	json_shape_add_key(&shape, "a key that is longer than thirty-two bytes");
	AUTO_BUFFER out = { 0 };
	struct json j = { &out };
	for (int i = 0; i < 2; i++) {
		out.size = 0;
		json_row_pause(&j, json_row_key(json_row_begin(&j, &shape), &shape.keys.items[0]));
		json_string(&j, NULL, "x");
		uint8_t *at = json_row_key(json_row_resume(&j, &shape), &shape.keys.items[1]);
		json_row_end(&j, json_row_int(at, -i));
	}
	assert_string_equal(buffer_text(&out),
			    ",\n{\"a\":\"x\",\"a key that is longer than thirty-two bytes\":-1}");
}

RUN_TESTS(cmocka_unit_test(punctuation_follows_from_the_nesting_even_if_the_buffer_is_drained),
	  cmocka_unit_test(a_piece_joins_its_neighbours_and_may_be_empty),
	  cmocka_unit_test(fractions_are_exact_and_short),
	  cmocka_unit_test(control_characters_and_quotes_are_escaped),
	  cmocka_unit_test(rows_take_long_keys_and_any_value))
