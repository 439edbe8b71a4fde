#include "resolve/symbols/go_table.h"

#include "tests/support/unit.h"

enum {
	CODE = 0x1000,
	NO_FRAME = -1,
};

/** The frame size at an offset in a function of 16 bytes, whose list starts at `values[1]`. */
static int64_t size_at(struct span values, uint8_t instruction_unit, uint64_t offset)
{
	// Its start, where its description is, its end, and then the description.
	static const uint8_t functions[64] = { [4] = 16, [8] = 16, [16 + 16] = 1 };
	const struct go_table table = {
		.functions = cursor_of(functions, sizeof(functions), false),
		.values = cursor_of(values.data, values.size, false),
		.function_count = 1,
		.code_address = CODE,
		.instruction_unit = instruction_unit,
		.flags_offset = 41,
	};
	struct go_frame frame;
	return go_table_frame(&table, CODE + offset, &frame) ? (int64_t)frame.size : NO_FRAME;
}

#define VALUES(...)                                          \
	((struct span){ (const uint8_t[]){ 0, __VA_ARGS__ }, \
			sizeof((uint8_t[]){ 0, __VA_ARGS__ }) })

static void runs_give_sizes_up_to_the_end_of_the_function(UNUSED void **state)
{
	struct span values = VALUES(2, 1, 48, 100, 0);
	assert_int_equal(size_at(values, 4, 3), 0);
	assert_int_equal(size_at(values, 4, 4), 24);
	assert_int_equal(size_at(values, 4, 15), 24);
	assert_int_equal(size_at(values, 4, 16), NO_FRAME);
}

static void an_empty_run_ends_the_list(UNUSED void **state)
{
	assert_int_equal(size_at(VALUES(2, 0, 48, 16, 0), 1, 0), NO_FRAME);
	assert_int_equal(size_at(VALUES(2, 1, 48, 16, 0), 0, 0), NO_FRAME);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(runs_give_sizes_up_to_the_end_of_the_function),
		cmocka_unit_test(an_empty_run_ends_the_list),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
