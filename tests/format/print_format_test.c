#include "format/print_format.h"

#include "tests/support/unit.h"

static const struct tracepoint_field fields[] = {
	{ "minus", FIELD_INTEGER, .offset = 0, .size = 2, .item_size = 2, .is_signed = true },
	{ "five", FIELD_INTEGER, .offset = 2, .size = 1, .item_size = 1 },
	{ "zero", FIELD_INTEGER, .offset = 3, .size = 1, .item_size = 1 },
	{ "word", FIELD_TEXT, .offset = 4, .size = 4, .item_size = 1 },
	{ "pair", FIELD_ARRAY, .offset = 8, .size = 4, .item_size = 2 },
	{ "peer", FIELD_BYTES, .offset = 12, .size = 8, .item_size = 1 },
	{ "beyond", FIELD_INTEGER, .offset = 20, .size = 8, .item_size = 8 },
};
static const uint8_t sample[] = { 0xfe, 0xff, 5, 0, 't', 'e', 'x', 't', 1, 0,
				  2,	0,    2, 0, 1,	 187, 10,  0,	0, 1 };

static const struct tracepoints no_tracepoints;

static bool name_five(UNUSED void *context, uint64_t address, bool with_offset, struct buffer *out)
{
	if (address == 5)
		buffer_add_text(out, with_offset ? "five+0x0" : "five");
	return address == 5;
}

static void assert_prints(const char *print_format, const char *wanted)
{
	struct tracepoint tracepoint = { .fields = fields,
					 .field_count = ARRAY_SIZE(fields),
					 .long_size = 4,
					 .print_format = print_format };
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	const struct print_format *format = print_format_parse(&tracepoint, &arena);
	AUTO_BUFFER text = { 0 };
	if (format)
		print_format_add(format, (struct span){ sample, sizeof(sample) },
				 &(struct print_context){ &no_tracepoints, name_five }, &text);
	assert_string_equal(format ? buffer_text(&text) : "refused", wanted);
}

TEST(conversions_take_their_width_from_the_recorded_machine)
{
	assert_prints("\"%d %hhu %lx %llx\", REC->minus, REC->minus, REC->minus, REC->minus",
		      "-2 254 fffffffe fffffffffffffffe");
	assert_prints("\"%03d|%-3u|%#x|%c|100%%\", REC->five, 5, 255, 'c'", "005|5  |0xff|c|100%");
	assert_prints("\"%6s|%-5s|%.2s\", REC->word, REC->word, REC->word", "  text|text |te");
	assert_prints("\"%pISpc\", REC->peer", "10.0.0.1:443");
	assert_prints("\"%p %p %ps %pS %ps\", 16, 0, 5, 5, 6", "0x10 (nil) five five+0x0 0x6");
	assert_prints("\"a\\\"\" \"b\\n\"\n", "a\"b ");
}

TEST(operators_bind_as_in_c)
{
	assert_prints("\"%d\", 1 + REC->five * 2 << 1 | 1", "23");
	assert_prints("\"%d %d\", 20 - REC->five - 3, ~REC->five & 0xfUL", "12 10");
	assert_prints("\"%s\", REC->minus < 0 && !REC->zero ? \"a\" : REC->five ? \"b\" : \"c\"",
		      "a");
	assert_prints("\"%d\", ((unsigned long *)(REC->pair[REC->five - 4]))", "2");
}

TEST(flags_and_values_get_their_names)
{
	assert_prints("\"%s\", __print_flags(REC->five | 8, \"|\", { 1, \"A\" }, { 2, \"B\" }, "
		      "{ 4, \"C\" }, { -1, ((void *)0) })",
		      "A|C|0x8");
	assert_prints("\"%s %s\", __print_symbolic(REC->five, { 2 + 3, \"V\" }), "
		      "__print_symbolic(REC->five, { 1, \"I\" }, { AN_ENUM, \"E\" }, { })",
		      "V 0x5");
}

TEST(what_would_trap_or_overrun_is_zero)
{
	assert_prints("\"%d %d %d\", 1 / REC->zero, 1 % 0, 1 << 64", "0 0 0");
	assert_prints("\"%d %d %d\", REC->beyond, REC->pair[2], REC->pair[-1]", "0 0 0");
}

TEST(what_is_not_understood_is_refused)
{
	static const char *const formats[] = {
		"",
		"\"open",
		"\"%d\"",
		"\"\", 1",
		"\"%n\", 1",
		"\"%999d\", 1",
		"\"%pU\", 1",
		"\"%",
		"\"%d\", REC->none",
		"\"%d\", helper(1)",
		"\"%d\", (1",
		"\"%d\", AN_ENUM",
	};
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		assert_prints(formats[i], "refused");
}

TEST(endless_nesting_is_refused)
{
	static const char *const links[] = { "(", "-", "REC->five+", "REC->zero?1:", "REC->pair[" };
	for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
		AUTO_BUFFER format = { 0 };
		buffer_add_text(&format, "\"%d\", ");
		while (format.size < 60000)
			buffer_add_text(&format, links[i]);
		buffer_add_text(&format, "1");
		assert_prints(buffer_text(&format), "refused");
	}
}

RUN_TESTS(cmocka_unit_test(conversions_take_their_width_from_the_recorded_machine),
	  cmocka_unit_test(operators_bind_as_in_c),
	  cmocka_unit_test(flags_and_values_get_their_names),
	  cmocka_unit_test(what_would_trap_or_overrun_is_zero),
	  cmocka_unit_test(what_is_not_understood_is_refused),
	  cmocka_unit_test(endless_nesting_is_refused))
